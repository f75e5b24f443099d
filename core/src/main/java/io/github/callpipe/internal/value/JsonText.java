package io.github.callpipe.internal.value;

import io.github.callpipe.io.Json;
import java.io.Reader;
import java.io.StringWriter;
import java.io.Writer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.PrettyPrinter;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;

/** Converts values to and from JSON without losing any digit. */
public final class JsonText {
    public static final int MAX_DEPTH = 1000;

    /** The parser also accepts unquoted NaN and Infinity, as Python writes them. */
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_DEPTH)
                    .maxNumberLength(Numbers.MAX_DIGITS)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .streamWriteConstraints(StreamWriteConstraints.builder()
                    .maxNestingDepth(2 * MAX_DEPTH)
                    .build())
            .rootValueSeparator((String) null)
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .build();

    private JsonText() {}

    public static JsonParser parser(String text) {
        return FACTORY.createParser(ObjectReadContext.empty(), text);
    }

    public static JsonParser parser(Reader reader) {
        return FACTORY.createParser(ObjectReadContext.empty(), reader);
    }

    public static JsonGenerator generator(Writer writer) {
        return FACTORY.createGenerator(ObjectWriteContext.empty(), writer);
    }

    /** Parses text that contains exactly one JSON value. */
    public static @Nullable Object parse(String text) {
        return parseWhole(text, JsonText::read);
    }

    /** Checks that the text is valid JSON, and wraps it unchanged as a JSON value. */
    public static Json validate(String text) {
        parseWhole(text, parser -> {
            for (; !parser.isNaN(); parser.nextToken()) {
                if (parser.streamReadContext().inRoot()) {
                    return text;
                }
            }
            throw BadValueException.unreadable(text, "is not JSON, which has no " + parser.getString());
        });
        return new Json(text);
    }

    private static @Nullable Object parseWhole(String text, Function<JsonParser, @Nullable Object> reader) {
        try (JsonParser parser = parser(text)) {
            if (parser.nextToken() == null) {
                throw BadValueException.unreadable(text, "is not JSON");
            }
            Object value = reader.apply(parser);
            if (parser.nextToken() != null) {
                throw BadValueException.unreadable(text, "is not JSON: more follows the first value");
            }
            return value;
        } catch (JacksonException e) {
            throw BadValueException.unreadable(text, "is not JSON: " + errorReason(e));
        }
    }

    /** Returns the parser's error message, without its advice to programmers. */
    public static String errorReason(JacksonException error) {
        return String.valueOf(error.getOriginalMessage())
                .replaceAll("(?s)( \\(start marker|, from `|: enable `).*", "");
    }

    /** Reads the value that starts at the parser's current token. */
    public static @Nullable Object read(JsonParser parser) {
        return switch (parser.currentToken()) {
            case START_ARRAY -> readArray(parser);
            case START_OBJECT -> readObject(parser);
            case VALUE_STRING -> parser.getString();
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT ->
                parser.isNaN() ? (Number) parser.getDoubleValue() : Numbers.parse(parser.getString());
            case VALUE_TRUE -> true;
            case VALUE_FALSE -> false;
            default -> null;
        };
    }

    private static List<@Nullable Object> readArray(JsonParser parser) {
        List<@Nullable Object> items = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            items.add(read(parser));
        }
        return items;
    }

    private static Map<String, @Nullable Object> readObject(JsonParser parser) {
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        for (String key = parser.nextName(); key != null; key = parser.nextName()) {
            if (members.containsKey(key)) {
                throw BadValueException.unreadable(key, "appears twice as a key of one JSON object");
            }
            parser.nextToken();
            members.put(key, read(parser));
        }
        return members;
    }

    public static String of(@Nullable Object value) {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = generator(text)) {
            write(json, value);
        }
        return text.toString();
    }

    /** Works like {@link #of}, but indents the JSON over several lines. */
    public static String pretty(@Nullable Object value) {
        DefaultPrettyPrinter printer = new DefaultPrettyPrinter(Separators.createDefaultInstance()
                        .withObjectNameValueSpacing(Separators.Spacing.AFTER)
                        .withArrayEmptySeparator("")
                        .withObjectEmptySeparator(""))
                .withArrayIndenter(new DefaultIndenter("  ", "\n"))
                .withObjectIndenter(new DefaultIndenter("  ", "\n"));
        ObjectWriteContext context = new ObjectWriteContext.Base() {
            @Override
            public PrettyPrinter getPrettyPrinter() {
                return printer;
            }
        };
        StringWriter text = new StringWriter();
        try (JsonGenerator json = FACTORY.createGenerator(context, text)) {
            write(json, value);
        }
        return text.toString();
    }

    public static void write(JsonGenerator json, @Nullable Object value) {
        if (value == null) {
            json.writeNull();
        } else if (value instanceof String text) {
            json.writeString(text);
        } else if (value instanceof Long number) {
            json.writeNumber(number.longValue());
        } else if (value instanceof Boolean truth) {
            json.writeBoolean(truth);
        } else if (value instanceof Number number && Numbers.isFinite(number)) {
            json.writeNumber(Numbers.toText(number));
        } else if (value instanceof Json own) {
            json.writeRawValue(compact(own.text()));
        } else if (value instanceof List<?> items) {
            json.writeStartArray();
            items.forEach(item -> write(json, item));
            json.writeEndArray();
        } else if (value instanceof Map<?, ?> members) {
            json.writeStartObject();
            members.forEach((key, member) -> write(json.writeName(String.valueOf(key)), member));
            json.writeEndObject();
        } else {
            json.writeString(ValueText.of(value));
        }
    }

    /**
     * Removes the whitespace between the tokens of valid JSON. The text is not parsed again, so that nothing the server
     * accepted can fail here.
     */
    private static String compact(String text) {
        StringBuilder out = new StringBuilder(text.length());
        boolean inString = false;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (inString && c == '\\') {
                out.append(c).append(text.charAt(++i));
            } else if (inString || c > ' ') {
                inString ^= c == '"';
                out.append(c);
            }
        }
        return out.toString();
    }
}
