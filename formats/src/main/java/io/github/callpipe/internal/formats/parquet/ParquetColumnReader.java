package io.github.callpipe.internal.formats.parquet;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.SqlTypes;
import io.github.callpipe.internal.value.ValueText;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapKeyValueTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.VariantLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type.Repetition;
import org.jspecify.annotations.Nullable;

/** The type of a Parquet column, and how its value is read from a record. */
record ParquetColumnReader(Type type, ParquetValueReader reader) {
    interface ParquetValueReader {
        @Nullable
        Object read(Group record, int field, int index);
    }

    /** Returns the reader of a field. A repeated field is read as a list of its values. */
    static ParquetColumnReader of(GroupType parent, int field) {
        ParquetColumnReader one = single(parent, field);
        if (!parent.getType(field).isRepetition(Repetition.REPEATED)) {
            return new ParquetColumnReader(
                    one.type,
                    (record, at, index) ->
                            record.getFieldRepetitionCount(at) == 0 ? null : one.reader.read(record, at, 0));
        }
        return new ParquetColumnReader(
                Type.array("array", one.type),
                (record, at, index) -> IntStream.range(0, record.getFieldRepetitionCount(at))
                        .mapToObj(i -> one.reader.read(record, at, i))
                        .toList());
    }

    private static ParquetColumnReader single(GroupType parent, int field) {
        if (parent.getType(field).isPrimitive()) {
            return primitive(parent.getType(field).asPrimitiveType());
        }
        GroupType group = parent.getType(field).asGroupType();
        LogicalTypeAnnotation meaning = group.getLogicalTypeAnnotation();
        if (meaning instanceof VariantLogicalTypeAnnotation) {
            throw new IllegalArgumentException("column " + group.getName()
                    + " is a VARIANT, which Callpipe does not read. Export it as JSON text");
        }
        List<ParquetColumnReader> members = IntStream.range(0, group.getFieldCount())
                .mapToObj(i -> of(group, i))
                .toList();
        // Old writers put MAP_KEY_VALUE on either the map or its entries.
        boolean isMap = (meaning instanceof MapLogicalTypeAnnotation || meaning instanceof MapKeyValueTypeAnnotation)
                && members.size() == 1
                && group.getType(0).isRepetition(Repetition.REPEATED)
                && !group.getType(0).isPrimitive();
        if (members.size() == 1
                && (isMap || meaning instanceof ListLogicalTypeAnnotation || isListElementWrapper(parent, group))) {
            return new ParquetColumnReader(isMap ? Type.ANY : members.get(0).type, (record, at, index) -> {
                Object inner = members.get(0).reader.read(record.getGroup(at, index), 0, 0);
                return isMap && inner instanceof List<?> entries ? map(entries) : inner;
            });
        }
        List<Field> attributes = IntStream.range(0, members.size())
                .mapToObj(i -> new Field(group.getFieldName(i), members.get(i).type))
                .toList();
        return new ParquetColumnReader(Type.composite("record", attributes), (record, at, index) -> {
            Map<String, @Nullable Object> object = new LinkedHashMap<>();
            for (int i = 0; i < members.size(); i++) {
                object.put(group.getFieldName(i), members.get(i).reader.read(record.getGroup(at, index), i, 0));
            }
            return object;
        });
    }

    /**
     * Returns whether a single-field group is the middle level of a three-level list, rather than the element of a
     * legacy list.
     */
    private static boolean isListElementWrapper(GroupType parent, GroupType group) {
        return parent.getLogicalTypeAnnotation() instanceof ListLogicalTypeAnnotation
                && !group.getType(0).isRepetition(Repetition.REPEATED)
                && !group.getName().matches("array|.*_tuple");
    }

    private static Map<String, @Nullable Object> map(List<?> entries) {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        for (Object entry : entries) {
            @Nullable Object[] pair = ((Map<?, ?>) entry).values().toArray();
            Object key = pair[0];
            if (key == null) {
                throw BadValueException.of("a map has a null key");
            }
            map.put(ValueText.of(key), pair.length > 1 ? pair[1] : null);
        }
        return map;
    }

    private static ParquetColumnReader primitive(PrimitiveType column) {
        ParquetColumnReader stored = physicalReader(column);
        LogicalTypeAnnotation meaning = column.getLogicalTypeAnnotation();
        if (meaning instanceof DecimalLogicalTypeAnnotation decimal) {
            return stored.as(
                    Type.of(Kind.DECIMAL, "decimal").sized(decimal.getPrecision(), decimal.getScale()),
                    raw -> new BigDecimal(
                            raw instanceof byte[] bytes ? new BigInteger(bytes) : BigInteger.valueOf((Long) raw),
                            decimal.getScale()));
        } else if (meaning instanceof IntLogicalTypeAnnotation whole && !whole.isSigned()) {
            return whole.getBitWidth() == Long.SIZE
                    ? stored.as(
                            SqlTypes.asUnsigned(Type.BIGINT),
                            raw -> ValueText.parseServerText(Long.toUnsignedString((Long) raw), Kind.INTEGER))
                    : stored.as(Type.BIGINT, raw -> (Long) raw & 0xffffffffL);
        } else if (meaning instanceof TimestampLogicalTypeAnnotation stamp) {
            Type type = Type.of(stamp.isAdjustedToUTC() ? Kind.TIMESTAMP_WITH_ZONE : Kind.TIMESTAMP, "timestamp");
            return stored.as(
                    type.sized(Type.OPEN, stamp.getUnit() == LogicalTypeAnnotation.TimeUnit.NANOS ? 9 : 6), raw -> {
                        OffsetDateTime utc = Instant.EPOCH
                                .plus(span((Long) raw, stamp.getUnit()))
                                .atOffset(ZoneOffset.UTC);
                        return stamp.isAdjustedToUTC() ? utc : utc.toLocalDateTime();
                    });
        } else if (meaning instanceof TimeLogicalTypeAnnotation time) {
            return stored.as(
                    Type.of(Kind.TIME, "time"),
                    raw -> LocalTime.ofNanoOfDay(
                            span((Long) raw, time.getUnit()).toNanos()));
        }
        return switch (String.valueOf(meaning)) {
            case "DATE" -> stored.as(Type.of(Kind.DATE, "date"), raw -> LocalDate.ofEpochDay((Long) raw));
            case "STRING", "ENUM" -> stored.fromBytes(Type.TEXT, ParquetBytes::text);
            case "JSON" ->
                stored.fromBytes(Type.of(Kind.JSON, "json"), raw -> JsonText.validate(ParquetBytes.text(raw)));
            case "UUID" -> stored.fromBytes(Type.TEXT, ParquetBytes::uuid);
            case "FLOAT16" -> stored.fromBytes(Type.of(Kind.REAL, "real"), ParquetBytes::float16);
            case "INTERVAL" -> stored.fromBytes(Type.TEXT, ParquetBytes::interval);
            default -> stored;
        };
    }

    private static ParquetColumnReader physicalReader(PrimitiveType column) {
        return switch (column.getPrimitiveTypeName()) {
            case BOOLEAN -> new ParquetColumnReader(Type.BOOLEAN, Group::getBoolean);
            case INT32 ->
                new ParquetColumnReader(Type.BIGINT, (record, at, index) -> (long) record.getInteger(at, index));
            case INT64 -> new ParquetColumnReader(Type.BIGINT, Group::getLong);
            case FLOAT -> new ParquetColumnReader(Type.of(Kind.REAL, "real"), Group::getFloat);
            case DOUBLE -> new ParquetColumnReader(Type.of(Kind.DOUBLE, "double"), Group::getDouble);
            case INT96 ->
                new ParquetColumnReader(
                        Type.of(Kind.TIMESTAMP_WITH_ZONE, "timestamp").sized(Type.OPEN, 9),
                        (record, at, index) ->
                                ParquetBytes.int96(record.getInt96(at, index).getBytes()));
            case BINARY, FIXED_LEN_BYTE_ARRAY ->
                new ParquetColumnReader(
                        Type.of(Kind.BINARY, "binary"),
                        (record, at, index) -> record.getBinary(at, index).getBytes());
        };
    }

    private ParquetColumnReader as(Type other, Function<Object, Object> meaning) {
        return new ParquetColumnReader(
                other, (record, at, index) -> meaning.apply(requireNonNull(reader.read(record, at, index))));
    }

    private ParquetColumnReader fromBytes(Type other, Function<byte[], Object> meaning) {
        return as(other, raw -> meaning.apply((byte[]) raw));
    }

    private static Duration span(long count, LogicalTypeAnnotation.TimeUnit unit) {
        return switch (unit) {
            case MILLIS -> Duration.ofMillis(count);
            case MICROS -> Duration.ofSeconds(count / 1_000_000, count % 1_000_000 * 1000);
            case NANOS -> Duration.ofNanos(count);
        };
    }
}
