package io.github.callpipe.internal.cli.bridge;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/**
 * Reads the program's rows. They begin with {@code [count, [name, …], [KIND, …]]}, and follow in chunks, each of which
 * is {@code [count, column, …]}.
 */
final class ColumnSource implements Source {
    private final JsonParser json;
    private final List<Field> fields = new ArrayList<>();
    private final long total;
    private final List<List<@Nullable Object>> chunk = new ArrayList<>();
    private int chunkSize;
    private int nextInChunk;
    private volatile long given;

    ColumnSource(JsonParser json) {
        this.json = json;
        json.nextToken();
        total = json.nextLongValue(0);
        json.nextToken();
        List<String> names = WireColumns.readTexts(json);
        json.nextToken();
        for (String kind : WireColumns.readTexts(json)) {
            fields.add(new Field(names.get(fields.size()), typeOf(Kind.valueOf(kind))));
        }
        json.nextToken();
    }

    private static Type typeOf(Kind kind) {
        return switch (kind) {
            case INTEGER -> Type.BIGINT;
            case ARRAY, COMPOSITE -> Type.ANY;
            default -> Type.of(kind, Words.lower(kind.name()).replace('_', ' '));
        };
    }

    @Override
    public List<Field> fields() {
        return fields;
    }

    @Override
    public @Nullable InputRow next() throws IOException {
        long row = given;
        if (row == total) {
            return null;
        } else if (nextInChunk == chunkSize) {
            readChunk();
        }
        @Nullable Object[] values = new Object[fields.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = chunk.get(i).get(nextInChunk);
        }
        nextInChunk++;
        given = row + 1;
        return new InputRow(values);
    }

    private void readChunk() throws IOException {
        try {
            if (json.nextToken() == null) {
                throw new IOException("the program ended before it had sent all its rows");
            }
            chunkSize = json.nextIntValue(0);
            nextInChunk = 0;
            chunk.clear();
            while (json.nextToken() != JsonToken.END_ARRAY) {
                chunk.add(WireColumns.read(json));
            }
        } catch (JacksonException e) {
            throw new IOException("the program ended while it was sending its rows", e);
        }
    }

    @Override
    public boolean isBlank() {
        return total == 0 && fields.isEmpty();
    }

    @Override
    public boolean readsAhead() {
        return true;
    }

    @Override
    public long rowCount() {
        return total;
    }

    @Override
    public double progress() {
        return (double) given / Math.max(1, total);
    }
}
