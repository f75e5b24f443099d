package io.github.callpipe.internal.dialect.postgresql.text;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.Json;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Converts values to and from the text that the server parses and prints. */
public final class PgTextCodec {
    private PgTextCodec() {}

    public static String encode(Object value, Type type) {
        if (value instanceof List<?> items && type.kind() == Kind.ARRAY) {
            StringBuilder text = new StringBuilder();
            appendArray(text, items, type.element());
            return text.toString();
        }
        if (value instanceof Map<?, ?> attributes && type.kind() == Kind.COMPOSITE) {
            StringBuilder text = new StringBuilder("(");
            for (Field attribute : type.attributes()) {
                Object member = attributes.get(attribute.name());
                if (member != null) {
                    appendQuoted(text, encode(member, attribute.type()));
                }
                text.append(',');
            }
            text.setCharAt(text.length() - 1, ')');
            return text.toString();
        }
        if (value instanceof BigDecimal amount && type instanceof Type.Money money) {
            return amount.setScale(type.scale(), RoundingMode.UNNECESSARY)
                    .toPlainString()
                    .replace(".", money.point());
        }
        return ValueText.toSqlText(value);
    }

    private static void appendArray(StringBuilder text, List<?> items, Type element) {
        text.append('{');
        for (int i = 0; i < items.size(); i++) {
            Object item = items.get(i);
            if (i > 0) {
                text.append(delimiter(element));
            }
            if (item instanceof List<?> inner && element.kind() != Kind.ARRAY) {
                appendArray(text, inner, element);
            } else if (item == null) {
                text.append("NULL");
            } else {
                appendQuoted(text, encode(item, element));
            }
        }
        text.append('}');
    }

    public static char delimiter(Type element) {
        return element instanceof Type.Verbatim own ? own.delimiter() : ',';
    }

    /** Appends text, quoted as a member of an array or a record. */
    public static void appendQuoted(StringBuilder out, String text) {
        out.append('"');
        if (text.indexOf('"') < 0 && text.indexOf('\\') < 0) {
            out.append(text);
        } else {
            out.append(text.replace("\\", "\\\\").replace("\"", "\\\""));
        }
        out.append('"');
    }

    public static @Nullable Object read(@Nullable String text, Type type) {
        if (text == null) {
            return null;
        }
        return switch (type.kind()) {
            case JSON -> new Json(text);
            case BINARY -> readBytes(text);
            case ARRAY -> readArray(text, type.element());
            case COMPOSITE ->
                text.startsWith("(")
                        ? toFieldMap(
                                read(new PgLiteralScanner(text).readRecord(), type.attributes()), type.attributes())
                        : text;
            default ->
                type instanceof Type.Money ? readMoney(text, type) : ValueText.parseServerText(text, type.kind());
        };
    }

    /** Converts the texts of a record's fields to values. */
    public static @Nullable Object[] read(List<@Nullable String> texts, List<Field> fields) {
        if (texts.size() != fields.size()) {
            throw BadValueException.of("the routine gave " + Words.count(texts.size(), "value")
                    + " where its signature has " + fields.size());
        }
        @Nullable Object[] values = new Object[fields.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = read(texts.get(i), fields.get(i).type());
        }
        return values;
    }

    public static Map<String, @Nullable Object> toFieldMap(@Nullable Object[] values, List<Field> fields) {
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        for (int i = 0; i < values.length; i++) {
            members.put(fields.get(i).name(), values[i]);
        }
        return members;
    }

    /** An array that does not start at 1, such as {@code [0:1]={a,b}}, has no JSON form and keeps its text. */
    private static Object readArray(String text, Type element) {
        return text.startsWith("{")
                ? readItems(new PgLiteralScanner(text).readArray(delimiter(element)), element)
                : text;
    }

    private static List<@Nullable Object> readItems(List<?> texts, Type element) {
        List<@Nullable Object> items = new ArrayList<>(texts.size());
        for (Object text : texts) {
            items.add(text instanceof List<?> inner ? readItems(inner, element) : read((String) text, element));
        }
        return items;
    }

    /**
     * Whatever the locale puts around and between the digits, the number of digits after the point is always the same.
     */
    private static BigDecimal readMoney(String text, Type type) {
        BigDecimal amount = new BigDecimal(new BigInteger(text.replaceAll("\\D", "")), type.scale());
        return text.contains("-") || text.contains("(") ? amount.negate() : amount;
    }

    private static byte[] readBytes(String text) {
        if (text.startsWith("\\x")) {
            return HexFormat.of().parseHex(text, 2, text.length());
        }
        // This is the format of bytea_output = escape.
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int i = 0;
        while (i < text.length()) {
            boolean octal = text.charAt(i) == '\\' && text.charAt(i + 1) != '\\';
            bytes.write(octal ? Integer.parseInt(text, i + 1, i + 4, 8) : text.charAt(i));
            i += octal ? 4 : text.charAt(i) == '\\' ? 2 : 1;
        }
        return bytes.toByteArray();
    }
}
