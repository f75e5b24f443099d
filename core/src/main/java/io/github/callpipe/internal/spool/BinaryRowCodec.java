package io.github.callpipe.internal.spool;

import io.github.callpipe.io.Json;
import java.io.DataOutput;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Encodes values as bytes, for a temporary file or a digest. Stored checkpoints depend on this format, so it may only
 * be extended.
 */
public final class BinaryRowCodec {
    private static final int OBJECT_BYTES = 40;

    private BinaryRowCodec() {}

    /** Returns roughly how many bytes of memory the values use. */
    public static long estimateMemory(@Nullable Object[] values) {
        long bytes = OBJECT_BYTES;
        for (Object value : values) {
            bytes += estimateValueMemory(value);
        }
        return bytes;
    }

    private static long estimateValueMemory(@Nullable Object value) {
        if (value instanceof String text) {
            return OBJECT_BYTES + (long) text.length();
        } else if (value == null || value instanceof Long) {
            return OBJECT_BYTES / 2;
        } else if (value instanceof byte[] bytes) {
            return OBJECT_BYTES + (long) bytes.length;
        } else if (value instanceof Json json) {
            return estimateValueMemory(json.text());
        } else if (value instanceof List<?> items) {
            return estimateMemory(items.toArray());
        } else if (value instanceof Map<?, ?> members) {
            return 2 * estimateMemory(members.values().toArray());
        }
        return 2 * OBJECT_BYTES;
    }

    public static void write(DataOutput out, @Nullable Object[] values) throws IOException {
        out.writeInt(values.length);
        for (Object value : values) {
            writeOne(out, value);
        }
    }

    private static void writeOne(DataOutput out, @Nullable Object value) throws IOException {
        if (value == null) {
            out.writeByte('0');
        } else if (value instanceof String text) {
            writeText(out, 's', text);
        } else if (value instanceof Long number) {
            out.writeByte('l');
            out.writeLong(number);
        } else if (value instanceof Boolean truth) {
            out.writeByte(truth ? 'y' : 'n');
        } else if (value instanceof BigDecimal) {
            writeText(out, 'e', value.toString());
        } else if (value instanceof Double number) {
            out.writeByte('d');
            out.writeDouble(number);
        } else if (value instanceof Float number) {
            out.writeByte('f');
            out.writeFloat(number);
        } else if (value instanceof Json json) {
            writeText(out, 'j', json.text());
        } else if (value instanceof byte[] bytes) {
            writeBytes(out, 'b', bytes);
        } else if (value instanceof List<?> items) {
            out.writeByte('[');
            write(out, items.toArray());
        } else if (value instanceof Map<?, ?> members) {
            out.writeByte('{');
            write(out, members.keySet().toArray());
            write(out, members.values().toArray());
        } else {
            writeText(out, temporalTag(value), value.toString());
        }
    }

    private static char temporalTag(Object value) {
        if (value instanceof LocalDate) {
            return 'D';
        } else if (value instanceof LocalDateTime) {
            return 'S';
        } else if (value instanceof OffsetDateTime) {
            return 'Z';
        } else if (value instanceof LocalTime) {
            return 'T';
        } else if (value instanceof OffsetTime) {
            return 'O';
        }
        throw new IllegalArgumentException("not a value: " + value.getClass());
    }

    private static void writeText(DataOutput out, char tag, String text) throws IOException {
        // UTF-8 cannot encode an unpaired surrogate, and a rejected row must preserve it.
        for (int i = 0; tag == 's' && i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                out.writeByte('u');
                out.writeInt(text.length() * 2);
                out.writeChars(text);
                return;
            }
        }
        writeBytes(out, tag, text.getBytes(StandardCharsets.UTF_8));
    }

    private static void writeBytes(DataOutput out, char tag, byte[] bytes) throws IOException {
        out.writeByte(tag);
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    public static @Nullable Object[] read(ByteBuffer in) {
        @Nullable Object[] values = new Object[in.getInt()];
        for (int i = 0; i < values.length; i++) {
            values[i] = readOne(in);
        }
        return values;
    }

    private static @Nullable Object readOne(ByteBuffer in) {
        byte tag = in.get();
        return switch (tag) {
            case '0' -> null;
            case 's' -> readText(in);
            case 'u' -> ByteBuffer.wrap(readBytes(in)).asCharBuffer().toString();
            case 'l' -> in.getLong();
            case 'y', 'n' -> tag == 'y';
            case 'e' -> new BigDecimal(readText(in));
            case 'd' -> in.getDouble();
            case 'f' -> in.getFloat();
            case 'j' -> new Json(readText(in));
            case 'b' -> readBytes(in);
            case '[' -> Arrays.asList(read(in));
            case '{' -> readMap(in);
            case 'D' -> LocalDate.parse(readText(in));
            case 'S' -> LocalDateTime.parse(readText(in));
            case 'Z' -> OffsetDateTime.parse(readText(in));
            case 'T' -> LocalTime.parse(readText(in));
            case 'O' -> OffsetTime.parse(readText(in));
            default -> throw new IllegalStateException("a temporary file is damaged");
        };
    }

    private static Map<String, @Nullable Object> readMap(ByteBuffer in) {
        @Nullable Object[] keys = read(in);
        @Nullable Object[] values = read(in);
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        for (int i = 0; i < keys.length; i++) {
            members.put(String.valueOf(keys[i]), values[i]);
        }
        return members;
    }

    private static String readText(ByteBuffer in) {
        return new String(readBytes(in), StandardCharsets.UTF_8);
    }

    private static byte[] readBytes(ByteBuffer in) {
        byte[] bytes = new byte[in.getInt()];
        in.get(bytes);
        return bytes;
    }
}
