package io.github.callpipe.testkit.tds;

import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An SQL request as the driver sent it.
 *
 * @param arguments the values of {@code @P0}, {@code @P1} and so on
 * @param transaction the transaction that the driver believes to be open, or 0
 * @param isPrepared whether the SQL runs in its own scope
 */
public record Request(String sql, List<Argument> arguments, long transaction, boolean isPrepared) {
    private static final int DEFAULT_COLUMN_FLAG = 0x200;

    /**
     * One argument of a request.
     *
     * @param type the type as the driver described it
     */
    public record Argument(@Nullable Object value, String type, boolean isOutput) {}

    /**
     * A table-valued parameter.
     *
     * @param columns the type of each column as the driver described it, or "default"
     */
    public record Table(String type, List<String> columns, List<List<@Nullable Object>> rows) {}

    private record TdsType(String name, Supplier<@Nullable Object> value) {}

    static List<Argument> readArguments(ByteBuffer in) {
        List<Argument> arguments = new ArrayList<>();
        while (in.hasRemaining()) {
            readName(in);
            boolean isOutput = (in.get() & 1) != 0;
            TdsType tdsType = readType(in);
            arguments.add(new Argument(tdsType.value().get(), tdsType.name(), isOutput));
        }
        return arguments;
    }

    private static TdsType readType(ByteBuffer in) {
        int code = in.get() & 0xFF;
        return switch (code) {
            case 0x26, 0x68 ->
                new TdsType((code == 0x26 ? "int" : "bit") + in.get(), () -> integer(readBytes(in, in.get())));
            case 0x6A, 0x6C -> {
                in.get();
                int precision = in.get();
                int scale = in.get();
                yield new TdsType(
                        "decimal(" + precision + "," + scale + ")", () -> decimal(readBytes(in, in.get()), scale));
            }
            case 0x28 ->
                new TdsType("date", () -> {
                    Long days = integer(readBytes(in, in.get()));
                    return days == null ? null : LocalDate.of(1, 1, 1).plusDays(days);
                });
            case 0xE7, 0xA5 -> readVariableLengthType(in, code == 0xE7);
            case 0xF1 -> {
                // This byte says whether a schema follows. The driver never sends one.
                in.get();
                yield new TdsType("xml", () -> readVariableLengthValue(in, true, true));
            }
            case 0xF3 -> new TdsType("table", () -> readTable(in));
            default -> throw new IllegalArgumentException("no type " + Integer.toHexString(code));
        };
    }

    private static TdsType readVariableLengthType(ByteBuffer in, boolean isText) {
        boolean isMax = in.getShort() == -1;
        readBytes(in, isText ? Answer.COLLATION.length : 0);
        return new TdsType(
                (isText ? "nvarchar" : "varbinary") + (isMax ? "(max)" : ""),
                () -> readVariableLengthValue(in, isText, isMax));
    }

    private static @Nullable Object readVariableLengthValue(ByteBuffer in, boolean isText, boolean isMax) {
        long length = isMax ? in.getLong() : in.getShort();
        if (length == -1) {
            return null;
        }
        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        for (int part = isMax ? in.getInt() : (int) length; part > 0; part = isMax ? in.getInt() : 0) {
            whole.writeBytes(readBytes(in, part));
        }
        return isText ? whole.toString(StandardCharsets.UTF_16LE) : whole.toByteArray();
    }

    private static Table readTable(ByteBuffer in) {
        readName(in);
        String name = readName(in) + "." + readName(in);
        List<String> columns = new ArrayList<>();
        List<TdsType> sent = new ArrayList<>();
        for (int left = in.getShort(); left > 0; left--) {
            in.getInt();
            boolean byDefault = (in.getShort() & DEFAULT_COLUMN_FLAG) != 0;
            TdsType tdsType = readType(in);
            readName(in);
            columns.add(byDefault ? "default" : tdsType.name());
            if (!byDefault) {
                sent.add(tdsType);
            }
        }
        in.get();
        List<List<@Nullable Object>> rows = new ArrayList<>();
        while (in.get() == 1) {
            List<@Nullable Object> row = new ArrayList<>();
            sent.forEach(tdsType -> row.add(tdsType.value().get()));
            rows.add(row);
        }
        return new Table(name, columns, rows);
    }

    private static String readName(ByteBuffer in) {
        return new String(readBytes(in, 2 * in.get()), StandardCharsets.UTF_16LE);
    }

    private static byte[] readBytes(ByteBuffer in, int length) {
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }

    private static @Nullable Long integer(byte[] bytes) {
        return bytes.length == 0 ? null : new BigInteger(reversed(bytes, 0)).longValue();
    }

    private static @Nullable BigDecimal decimal(byte[] bytes, int scale) {
        if (bytes.length == 0) {
            return null;
        }
        BigInteger digits = new BigInteger(1, reversed(bytes, 1));
        return new BigDecimal(bytes[0] == 0 ? digits.negate() : digits, scale);
    }

    static byte[] reversed(byte[] bytes, int from) {
        byte[] reversed = new byte[bytes.length - from];
        for (int i = 0; i < reversed.length; i++) {
            reversed[i] = bytes[bytes.length - 1 - i];
        }
        return reversed;
    }
}
