package io.github.callpipe.internal.formats;

import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Reads one item for each element of a JSON array, or for each of several consecutive JSON values. */
public final class JsonArrayReader implements JsonSource.JsonItemReader {
    private final JsonParser parser;
    private long itemStart;

    public JsonArrayReader(Reader text) {
        parser = JsonText.parser(new FilterReader(text) {
            private long read;

            @Override
            public int read(char[] buffer, int offset, int length) throws IOException {
                if (read - itemStart > TextInput.MAX_RECORD_CHARS) {
                    throw new IOException(
                            "an element is longer than " + Words.count(TextInput.MAX_RECORD_CHARS, "character"));
                }
                int count = in.read(buffer, offset, length);
                read += count;
                return count;
            }
        });
    }

    @Override
    public JsonSource.@Nullable JsonItem next() throws IOException {
        try {
            JsonToken token = parser.nextToken();
            while (token == JsonToken.END_ARRAY
                    || (token == JsonToken.START_ARRAY
                            && parser.streamReadContext().getNestingDepth() == 1)) {
                token = parser.nextToken();
            }
            if (token == null) {
                return null;
            }
            itemStart = parser.currentTokenLocation().getCharOffset();
            long line = line();
            String place = "the value on line " + line;
            Object value = JsonText.read(parser);
            // A whole array is often written on one line, so line 1 is reported as unknown.
            return JsonSource.JsonItem.of(value, place, () -> JsonText.of(value), line == 1 ? 0 : line);
        } catch (JacksonException e) {
            throw e.getCause() instanceof IOException cause
                    ? cause
                    : new IOException("line " + line() + " is not JSON: " + JsonText.errorReason(e), e);
        } catch (BadValueException e) {
            throw new IOException("line " + line() + ": " + e.getMessage(), e);
        }
    }

    @Override
    public long line() {
        return parser.currentLocation().getLineNr();
    }
}
