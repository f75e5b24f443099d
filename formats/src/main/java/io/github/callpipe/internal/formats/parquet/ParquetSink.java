package io.github.callpipe.internal.formats.parquet;

import static java.util.Objects.requireNonNull;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BOOLEAN;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.DOUBLE;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FLOAT;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT32;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT64;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.formats.BinarySink;
import io.github.callpipe.internal.formats.StreamSink;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/** Writes a Parquet file with one column per field. A type that Parquet cannot represent exactly is written as text. */
public final class ParquetSink extends BinarySink {
    private static final long ROW_GROUP_BYTES = 16 << 20;
    private static final int MAX_DECIMAL_DIGITS = 38;

    private interface ValueAdder {
        void add(Group record, int field, Object value);
    }

    private record ParquetColumnWriter(PrimitiveType type, ValueAdder adder) {}

    private List<ParquetColumnWriter> columns = List.of();
    private MessageType schema = new MessageType("row");
    private @Nullable ParquetWriter<Group> writer;

    public ParquetSink(String name, StreamSink.OutputOpener outputOpener) {
        super(name, outputOpener);
    }

    /** The fields may change until the first row is written. */
    private void defineSchema(List<Field> fields) {
        if (writer == null) {
            // A Parquet file needs at least one column.
            columns = (fields.isEmpty() ? List.of(new Field("nothing", Type.TEXT)) : fields)
                    .stream().map(ParquetSink::column).toList();
            schema = new MessageType(
                    "row", columns.stream().map(ParquetColumnWriter::type).toArray(PrimitiveType[]::new));
        }
    }

    private static ParquetColumnWriter column(Field field) {
        Type type = field.type();
        boolean nanos = type.scale() > 6;
        return switch (type.kind()) {
            case BOOLEAN -> column(field, BOOLEAN, null, (record, at, value) -> record.add(at, (Boolean) value));
            case INTEGER ->
                type.unsigned() && type.size() >= Long.SIZE
                        ? decimal(field, 20, 0)
                        : column(field, INT64, null, (record, at, value) -> record.add(at, (Long) value));
            case DECIMAL ->
                type.size() > 0 && type.size() <= MAX_DECIMAL_DIGITS && type.scale() >= 0 && type.scale() <= type.size()
                        ? decimal(field, type.size(), type.scale())
                        : text(field);
            case REAL -> column(field, FLOAT, null, (record, at, value) -> record.add(at, (Float) value));
            case DOUBLE -> column(field, DOUBLE, null, (record, at, value) -> record.add(at, (Double) value));
            case BINARY ->
                column(
                        field,
                        BINARY,
                        null,
                        (record, at, value) -> record.add(at, Binary.fromConstantByteArray((byte[]) value)));
            case DATE ->
                column(
                        field,
                        INT32,
                        LogicalTypeAnnotation.dateType(),
                        (record, at, value) -> record.add(at, Math.toIntExact(((LocalDate) value).toEpochDay())));
            case TIME ->
                column(
                        field,
                        INT64,
                        LogicalTypeAnnotation.timeType(false, unit(nanos)),
                        (record, at, value) -> record.add(
                                at, ticks(Instant.EPOCH.plusNanos(((LocalTime) value).toNanoOfDay()), nanos)));
            case TIMESTAMP, TIMESTAMP_WITH_ZONE, DATE_OR_TIMESTAMP ->
                column(
                        field,
                        INT64,
                        LogicalTypeAnnotation.timestampType(type.kind() == Kind.TIMESTAMP_WITH_ZONE, unit(nanos)),
                        (record, at, value) -> record.add(
                                at,
                                ticks(
                                        type.kind() == Kind.TIMESTAMP_WITH_ZONE
                                                ? ((OffsetDateTime) value).toInstant()
                                                : (value instanceof LocalDate day
                                                                ? day.atStartOfDay()
                                                                : (LocalDateTime) value)
                                                        .toInstant(ZoneOffset.UTC),
                                        nanos)));
            case JSON, ARRAY, COMPOSITE ->
                column(
                        field,
                        BINARY,
                        LogicalTypeAnnotation.jsonType(),
                        (record, at, value) ->
                                record.add(at, value instanceof Json json ? json.text() : JsonText.of(value)));
            default -> text(field);
        };
    }

    private static ParquetColumnWriter column(
            Field field,
            PrimitiveType.PrimitiveTypeName stored,
            @Nullable LogicalTypeAnnotation meaning,
            ValueAdder valueAdder) {
        return new ParquetColumnWriter(Types.optional(stored).as(meaning).named(field.name()), valueAdder);
    }

    private static ParquetColumnWriter text(Field field) {
        return column(
                field,
                BINARY,
                LogicalTypeAnnotation.stringType(),
                (record, at, value) -> record.add(at, ValueText.of(value)));
    }

    private static ParquetColumnWriter decimal(Field field, int digits, int places) {
        return column(field, BINARY, LogicalTypeAnnotation.decimalType(places, digits), (record, at, value) -> {
            BigDecimal exact = (value instanceof Long whole ? BigDecimal.valueOf(whole) : (BigDecimal) value)
                    .setScale(places, RoundingMode.UNNECESSARY);
            if (exact.precision() > digits) {
                throw new ArithmeticException();
            }
            record.add(at, Binary.fromConstantByteArray(exact.unscaledValue().toByteArray()));
        });
    }

    private static LogicalTypeAnnotation.TimeUnit unit(boolean nanos) {
        return nanos ? LogicalTypeAnnotation.TimeUnit.NANOS : LogicalTypeAnnotation.TimeUnit.MICROS;
    }

    private static long ticks(Instant moment, boolean nanos) {
        if (!nanos && moment.getNano() % 1000 != 0) {
            throw new ArithmeticException();
        }
        return Math.addExact(
                Math.multiplyExact(moment.getEpochSecond(), nanos ? 1_000_000_000L : 1_000_000L),
                moment.getNano() / (nanos ? 1 : 1000));
    }

    private Group record(@Nullable Object[] row) {
        Group record = new SimpleGroup(schema);
        for (int i = 0; i < row.length; i++) {
            Object value = row[i];
            try {
                if (value != null) {
                    columns.get(i).adder().add(record, i, value);
                }
            } catch (ClassCastException | ArithmeticException e) {
                throw BadValueException.outOfRange(
                                requireNonNull(value),
                                "does not fit the Parquet column "
                                        + columns.get(i).type())
                        .withRemedies(
                                Setting.FIELD.set("keep it as text", "NAME:text"),
                                Setting.RESULT_TYPE.set("do that for a scalar result", "text"));
            }
        }
        return record;
    }

    @Override
    protected void check(List<Field> fields, Iterable<@Nullable Object[]> rows) {
        defineSchema(fields);
        rows.forEach(this::record);
    }

    @Override
    protected void start(List<Field> fields, OutputStream stream) throws IOException {
        defineSchema(fields);
        writer = ExampleParquetWriter.builder(new StreamOutputFile(stream))
                .withConf(new PlainParquetConfiguration())
                .withType(schema)
                .withCodecFactory(new ParquetCodecs())
                .withCompressionCodec(CompressionCodecName.SNAPPY)
                .withRowGroupSize(ROW_GROUP_BYTES)
                .build();
    }

    @Override
    protected void write(@Nullable Object[] row) throws IOException {
        requireNonNull(writer).write(record(row));
    }

    @Override
    protected void finish() throws IOException {
        requireNonNull(writer).close();
    }

    /** Adapts a stream to Parquet's output file. Parquet is written sequentially, so any stream works. */
    private static final class StreamOutputFile extends PositionOutputStream implements OutputFile {
        private final OutputStream out;
        private long position;

        StreamOutputFile(OutputStream out) {
            this.out = out;
        }

        @Override
        public void write(int b) throws IOException {
            out.write(b);
            position++;
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            out.write(bytes, offset, length);
            position += length;
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public PositionOutputStream create(long blockSize) {
            return this;
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockSize) {
            return this;
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }
    }
}
