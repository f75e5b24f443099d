package io.github.callpipe.internal.engine;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A source's rows as the engine takes them. */
public interface NumberedRows extends AutoCloseable {
    List<Field> fields();

    /** The next row, or null at the end. */
    @Nullable
    Input next() throws IOException;

    /** As {@link Source#progress}. */
    double progress();

    /** The source stays open. */
    @Override
    default void close() {}

    static NumberedRows of(Source source) {
        List<Field> fields = source.fields();
        return new NumberedRows() {
            private long number;

            @Override
            public List<Field> fields() {
                return fields;
            }

            @Override
            public double progress() {
                return source.progress();
            }

            @Override
            public @Nullable Input next() throws IOException {
                InputRow row = source.next();
                if (row != null && row.values().length != fields.size()) {
                    throw new IOException("it has " + Words.count(row.values().length, "value") + " for "
                            + Words.count(fields.size(), "field"));
                }
                return row == null ? null : Input.of(++number, row);
            }
        };
    }
}
