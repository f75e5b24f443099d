package io.github.callpipe.internal.formats;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.TextFormat;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;

/** Encodes one JSON object per line, either as JSON Lines or as the elements of one array. */
final class JsonEncoder implements RowTextEncoder {
    private final boolean array;
    private @Nullable Iterator<Long> groups;
    private boolean hasRows;
    private boolean rowsPending;

    JsonEncoder(boolean array) {
        this.array = array;
    }

    @Override
    public @Nullable List<String> prepareToAppend(@Nullable ExistingContent existingContent) {
        hasRows = existingContent != null;
        return null;
    }

    @Override
    public void begin(List<Field> fields, Writer out) {
        rowsPending = false;
    }

    @Override
    public void writeRows(List<Field> fields, Iterable<@Nullable Object[]> rows, Writer out) {
        TextFormat[] formats = fields.stream().map(TextFormat::new).toArray(TextFormat[]::new);
        long left = 0;
        try (JsonGenerator json = JsonText.generator(out)) {
            for (@Nullable Object[] row : rows) {
                if (array) {
                    json.writeRaw(hasRows || rowsPending ? ",\n" : "[\n");
                }
                rowsPending = true;
                if (groups != null && left == 0) {
                    left = groups.next();
                    json.writeStartArray();
                }
                json.writeStartObject();
                for (int i = 0; i < Math.min(row.length, formats.length); i++) {
                    JsonText.write(json.writeName(fields.get(i).name()), formats[i].apply(row[i]));
                }
                if (row.length > formats.length && row[formats.length] instanceof Map<?, ?> late) {
                    Set<String> taken = new HashSet<>(Field.names(fields));
                    late.forEach((name, value) ->
                            JsonText.write(json.writeName(Field.claim(String.valueOf(name), taken)), value));
                }
                json.writeEndObject();
                if (groups != null && --left == 0) {
                    json.writeEndArray();
                }
                if (!array && left == 0) {
                    json.writeRaw('\n');
                }
            }
        } catch (JacksonException e) {
            throw new UncheckedIOException(new IOException(JsonText.errorReason(e), e));
        }
    }

    @Override
    public void setGroupSizes(Iterator<Long> sizes) {
        groups = sizes;
    }

    @Override
    public void confirmWritten() {
        hasRows |= rowsPending;
    }

    @Override
    public String trailer() {
        return !array ? "" : hasRows ? "\n]\n" : "[]\n";
    }
}
