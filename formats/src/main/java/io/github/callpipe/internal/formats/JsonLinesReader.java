package io.github.callpipe.internal.formats;

import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Words;
import java.io.BufferedReader;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import org.jspecify.annotations.Nullable;

/** Reads one item for each non-blank line. A malformed line does not affect the other lines. */
public final class JsonLinesReader implements JsonSource.Items {
    private final BufferedReader lines;
    private long number;
    private long sinceLineStart;

    public JsonLinesReader(Reader text) {
        lines = new BufferedReader(new FilterReader(text) {
            @Override
            public int read(char[] buffer, int offset, int length) throws IOException {
                if (sinceLineStart > TextInput.MAX_RECORD) {
                    throw new IOException(
                            "line " + number + " is longer than " + Words.count(TextInput.MAX_RECORD, "character"));
                }
                int count = in.read(buffer, offset, length);
                sinceLineStart += count;
                return count;
            }
        });
    }

    @Override
    public JsonSource.@Nullable Item next() throws IOException {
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

    private JsonSource.Item item(String line) {
        try {
            return JsonSource.Item.of(JsonText.parse(line), "line " + number, () -> line, number);
        } catch (BadValue e) {
            return new JsonSource.Item(null, "line " + number + ": " + e.getMessage(), () -> line, number);
        }
    }
}
