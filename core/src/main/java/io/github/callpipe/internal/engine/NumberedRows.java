package io.github.callpipe.internal.engine;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Supplies the rows of a source to the engine, each with its row number. */
public interface NumberedRows extends AutoCloseable {
    List<Field> fields();

    /** Returns the next row, or null at the end. */
    @Nullable
    WorkRow next() throws IOException;

    /** See {@link Source#progress}. */
    double progress();

    default RowLocations rowLocations() {
        return RowLocations.NONE;
    }

    /** Leaves the underlying source open. */
    @Override
    default void close() {}

    /**
     * Numbers the rows of a source.
     *
     * @param spelt the field names of an earlier run, whose spelling is kept however this input spells them
     */
    static NumberedRows of(Source source, RowLocations rowLocations, List<String> spelt) {
        Set<String> taken = new HashSet<>(Field.names(source.fields()));
        FileBackedSource file = source instanceof FileBackedSource own ? own : null;
        List<Field> fields = source.fields().stream()
                .map(field -> file == null || field.origin() != null
                        ? field
                        : new Field(field.name(), field.type(), field.format(), field.name()))
                .map(field -> {
                    List<Integer> alike = NameMatch.bestMatches(field.name(), spelt);
                    return alike.size() == 1 && taken.add(spelt.get(alike.get(0)))
                            ? field.renamed(spelt.get(alike.get(0)))
                            : field;
                })
                .toList();
        return new NumberedRows() {
            private long number;

            @Override
            public RowLocations rowLocations() {
                return rowLocations;
            }

            @Override
            public List<Field> fields() {
                return fields;
            }

            @Override
            public double progress() {
                return source.progress();
            }

            @Override
            public @Nullable WorkRow next() throws IOException {
                InputRow row = source.next();
                if (row != null && row.values().length != fields.size()) {
                    throw new IOException("it has " + Words.count(row.values().length, "value") + " for "
                            + Words.count(fields.size(), "field"));
                }
                if (row != null && file != null) {
                    rowLocations.addLine(number + 1, file.lastLineNumber());
                }
                return row == null ? null : WorkRow.of(++number, row);
            }
        };
    }
}
