package io.github.callpipe.internal.spark;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JavaValues;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** Converts types and values between Callpipe and Spark. */
final class SparkValues {
    private static final int MAX_DECIMAL_DIGITS = 38;

    /** Spark's own JDBC source uses this type for a decimal of unlimited size. */
    private static final DataType ANY_DECIMAL = DataTypes.createDecimalType(MAX_DECIMAL_DIGITS, 18);

    private SparkValues() {}

    static List<Field> fields(StructType schema) {
        return Stream.of(schema.fieldNames())
                .map(name -> new Field(name, Type.TEXT))
                .toList();
    }

    static @Nullable Object[] fromSparkRow(Row row, int width) {
        @Nullable Object[] values = new Object[width];
        for (int i = 0; i < row.size(); i++) {
            values[i] = fromSparkValue(row.get(i));
        }
        return values;
    }

    static @Nullable Object fromSparkValue(@Nullable Object value) {
        if (value instanceof Row struct) {
            Map<String, @Nullable Object> members = new LinkedHashMap<>();
            IntStream.range(0, struct.size())
                    .forEach(i -> members.put(struct.schema().fieldNames()[i], fromSparkValue(struct.get(i))));
            return members;
        } else if (value instanceof scala.collection.Map<?, ?> map) {
            Map<String, @Nullable Object> members = new LinkedHashMap<>();
            CollectionConverters.asJava(map)
                    .forEach((key, member) -> members.put(String.valueOf(key), fromSparkValue(member)));
            return members;
        } else if (value instanceof scala.collection.Seq<?> items) {
            return CollectionConverters.asJava(items).stream()
                    .map(SparkValues::fromSparkValue)
                    .toList();
        }
        try {
            return JavaValues.normalize(toJavaTime(value));
        } catch (BadValueException e) {
            // A value such as an interval is sent as text, which the database may be able to parse.
            return String.valueOf(value);
        }
    }

    /**
     * Spark rebased these values to the Julian calendar and to the offsets of the legacy time zone class, so Spark's
     * own utilities must convert them back.
     */
    private static @Nullable Object toJavaTime(@Nullable Object value) {
        if (value instanceof java.sql.Timestamp instant) {
            return DateTimeUtils.microsToInstant(DateTimeUtils.fromJavaTimestamp(instant));
        }
        return value instanceof java.sql.Date date ? LocalDate.ofEpochDay(DateTimeUtils.fromJavaDate(date)) : value;
    }

    static StructField toStructField(Field field) {
        return DataTypes.createStructField(field.name(), toDataType(field.type()), true);
    }

    static StructField renamed(StructField column, String name) {
        return new StructField(name, column.dataType(), column.nullable(), column.metadata());
    }

    private static DataType toDataType(Type type) {
        int bits = type.size() == Type.OPEN ? Long.SIZE : type.size() + (type.unsigned() ? 1 : 0);
        return switch (type.kind()) {
            case BOOLEAN -> DataTypes.BooleanType;
            case INTEGER ->
                bits <= Integer.SIZE
                        ? DataTypes.IntegerType
                        : bits <= Long.SIZE ? DataTypes.LongType : DataTypes.createDecimalType(20, 0);
            case DECIMAL ->
                type.size() == Type.OPEN
                        ? ANY_DECIMAL
                        : type.size() <= MAX_DECIMAL_DIGITS && type.scale() >= 0 && type.scale() <= type.size()
                                ? DataTypes.createDecimalType(type.size(), type.scale())
                                : DataTypes.StringType;
            case REAL -> DataTypes.FloatType;
            case DOUBLE -> DataTypes.DoubleType;
            case BINARY -> DataTypes.BinaryType;
            case DATE -> DataTypes.DateType;
            case TIMESTAMP -> DataTypes.TimestampNTZType;
            case TIMESTAMP_WITH_ZONE -> DataTypes.TimestampType;
            case ARRAY -> DataTypes.createArrayType(toDataType(type.element()));
            case COMPOSITE ->
                DataTypes.createStructType(type.attributes().stream()
                        .map(SparkValues::toStructField)
                        .toList());
            default -> DataTypes.StringType;
        };
    }

    /** Throws for a value that Spark would round or could not hold. */
    static @Nullable Object toSparkValue(@Nullable Object value, DataType type, String column) {
        if (value == null || type.equals(DataTypes.StringType)) {
            return value == null ? null : ValueText.of(value);
        } else if (type instanceof ArrayType array && value instanceof List<?> items) {
            return CollectionConverters.asScala(items.stream()
                            .map(item -> toSparkValue(item, array.elementType(), column))
                            .toList())
                    .toSeq();
        } else if (type instanceof StructType struct && value instanceof Map<?, ?> members) {
            return RowFactory.create(Stream.of(struct.fields())
                    .map(part -> toSparkValue(members.get(part.name()), part.dataType(), column))
                    .toArray());
        } else if (type instanceof DecimalType decimal && value instanceof Number number && Numbers.isFinite(number)) {
            BigDecimal exact = Numbers.toDecimal(number).stripTrailingZeros();
            if (exact.scale() <= decimal.scale()
                    && exact.setScale(decimal.scale()).precision() <= decimal.precision()) {
                return exact.setScale(decimal.scale());
            }
        } else if (type.equals(DataTypes.IntegerType) && value instanceof Long whole) {
            return Math.toIntExact(whole);
        } else if (value instanceof OffsetDateTime zoned) {
            return zoned.toInstant();
        } else if (!(value instanceof String || value instanceof List || type instanceof DecimalType)) {
            return value;
        }
        throw new IllegalArgumentException("Column " + column + " is " + type.simpleString() + ", which cannot hold "
                + Words.quoted(ValueText.of(value)) + ". Give it another type with the option result-type or field.");
    }
}
