package io.github.callpipe.internal.formats.parquet;

import io.github.callpipe.internal.value.BadValueException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.UUID;

/** Decodes the values that Parquet stores as byte arrays. */
final class ParquetBytes {
    /** This is the Julian day number of 1970-01-01. */
    private static final long JULIAN_EPOCH = 2_440_588;

    private static final Instant SPARK_MIN_INSTANT = Instant.EPOCH.plus(Long.MIN_VALUE, ChronoUnit.MICROS);

    private ParquetBytes() {}

    static String text(byte[] bytes) {
        try {
            return StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
        } catch (CharacterCodingException e) {
            throw BadValueException.unreadable(bytes, "is not UTF-8 text");
        }
    }

    static String uuid(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        return new UUID(in.getLong(0), in.getLong(Long.BYTES)).toString();
    }

    /** Decodes an IEEE half-precision number. A float holds every such value exactly. */
    static float float16(byte[] bytes) {
        short bits = littleEndian(bytes).getShort();
        int exponent = (bits >> 10) & 0x1f;
        int fraction = bits & 0x3ff;
        float size = switch (exponent) {
            case 0 -> Math.scalb((float) fraction, -24);
            case 0x1f -> fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
            default -> Math.scalb((float) (0x400 | fraction), exponent - 25);
        };
        return bits < 0 ? -size : size;
    }

    /** Formats an interval of months, days and milliseconds as an ISO 8601 duration. */
    static String interval(byte[] bytes) {
        ByteBuffer in = littleEndian(bytes);
        BigDecimal seconds = BigDecimal.valueOf(Integer.toUnsignedLong(in.getInt(8)), 3);
        return "P" + Integer.toUnsignedString(in.getInt(0)) + "M" + Integer.toUnsignedString(in.getInt(4)) + "DT"
                + seconds.stripTrailingZeros().toPlainString() + "S";
    }

    /**
     * Decodes the INT96 timestamp of Spark, Hive and Impala: the nanoseconds of the day in UTC, followed by the Julian
     * day.
     */
    static OffsetDateTime int96(byte[] bytes) {
        ByteBuffer in = littleEndian(bytes);
        Instant moment = Instant.EPOCH
                .plus(in.getInt(Long.BYTES) - JULIAN_EPOCH, ChronoUnit.DAYS)
                .plusNanos(in.getLong(0));
        // Spark shifts its 64-bit microseconds to the Julian epoch before splitting them. After the year 287,564 the
        // shift overflows, giving an instant that is 2^64 microseconds too early and earlier than any that Spark can
        // hold.
        if (moment.isBefore(SPARK_MIN_INSTANT)
                && !moment.isBefore(SPARK_MIN_INSTANT.minus(JULIAN_EPOCH, ChronoUnit.DAYS))) {
            moment = moment.minus(Long.MIN_VALUE, ChronoUnit.MICROS).minus(Long.MIN_VALUE, ChronoUnit.MICROS);
        }
        return moment.atOffset(ZoneOffset.UTC);
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
