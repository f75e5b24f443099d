package io.github.callpipe.internal.dialect.mariadb;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.value.JsonText;
import java.io.StringWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.io.SerializedString;

/** Encodes a batch's arguments as JSON, and writes the SQL that unpacks them on the server as the table {@code r}. */
final class MariaJsonArguments {
    /** Arguments up to this length can stay in an in-memory table. */
    private static final int MAX_VARCHAR_LENGTH = 100;

    private final SerializedString[] keys;

    MariaJsonArguments(Routine routine) {
        this.keys = routine.inputs().stream()
                .map(input -> new SerializedString("a" + input.position()))
                .toArray(SerializedString[]::new);
    }

    /**
     * Returns an array with one object for each call, in which every value is a string. Nulls are omitted, because some
     * server versions would read a JSON null as the text "null".
     */
    String toJson(List<@Nullable Object[]> calls) {
        StringWriter text = new StringWriter(16 * calls.size());
        try (JsonGenerator json = JsonText.generator(text)) {
            json.writeStartArray();
            for (@Nullable Object[] arguments : calls) {
                json.writeStartObject();
                for (int i = 0; i < keys.length; i++) {
                    Object argument = arguments[i];
                    if (argument != null) {
                        json.writeName(keys[i]).writeString(MariaValues.encodeAsText(argument));
                    }
                }
                json.writeEndObject();
            }
            json.writeEndArray();
        }
        return text.toString();
    }

    /** Returns the column definitions for JSON_TABLE, each preceded by a comma. */
    static String jsonTableColumns(Routine routine) {
        return routine.inputs().stream()
                .map(MariaJsonArguments::jsonTableColumn)
                .collect(joining());
    }

    /** The column is always text, because JSON_TABLE would turn a value that does not fit another type into 0. */
    private static String jsonTableColumn(Parameter input) {
        Type type = input.type();
        boolean isShort = type.kind() == Kind.ARRAY
                || type.kind().isTemporal()
                || type.kind() == Kind.REAL
                || type.kind() == Kind.DOUBLE
                || (type.kind() != Kind.BINARY && type.size() != Type.OPEN && type.size() <= MAX_VARCHAR_LENGTH);
        String name = "a" + input.position();
        return ", " + name + (isShort ? " VARCHAR(" + MAX_VARCHAR_LENGTH + ")" : " LONGTEXT")
                + " CHARACTER SET utf8mb4 PATH '$." + name + "'";
    }

    static String argumentSql(Parameter input) {
        return MariaValues.decodeArgumentSql(input.type(), "r.a" + input.position());
    }
}
