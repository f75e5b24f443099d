package io.github.callpipe.internal.formats;

import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import java.io.BufferedReader;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import org.jspecify.annotations.Nullable;

/** Reads one item for each non-blank line. A malformed line does not affect the other lines. */
public final class JsonLinesReader implements JsonSource.JsonItemReader {
    private final BufferedReader lines;
    private long number;
    private long sinceLineStart;

    public JsonLinesReader(Reader text) {
        lines = new BufferedReader(new FilterReader(text) {
            @Override
            public int read(char[] buffer, int offset, int length) throws IOException {
                if (sinceLineStart > TextInput.MAX_RECORD_CHARS) {
                    throw new IOException("line " + number + " is longer than "
                            + Words.count(TextInput.MAX_RECORD_CHARS, "character"));
                }
                int count = in.read(buffer, offset, length);
                sinceLineStart += count;
                return count;
            }
        });
    }

    @Override
    public JsonSource.@Nullable JsonItem next() throws IOException {
        while (true) {
            number++;
            sinceLineStart = 0;
            String line = lines.readLine();
            if (line == null) {
                return null;
            }
            if (!line.isBlank()) {
                return item(line);
            }
        }
    }

    @Override
    public long line() {
        return number;
    }

    private JsonSource.JsonItem item(String line) {
        try {
            return JsonSource.JsonItem.of(JsonText.parse(line), "line " + number, () -> line, number);
        } catch (BadValueException e) {
            return new JsonSource.JsonItem(null, "line " + number + ": " + e.getMessage(), () -> line, number);
        }
    }
}
