package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.reject.RejectRowFormat;
import io.github.callpipe.internal.engine.reject.RejectTypeTags;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.ValueText;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a rejects file as input. It restores the rows as the original input had them, without the error fields that
 * were added.
 */
public final class RejectsFileRows implements NumberedRows {
    private final NumberedRows source;
    private final boolean writesRejects;
    private final NoteListener noteListener;
    private final List<String> names;
    private final int[] originalFieldIndexes;

    /** The retained fields have here the types that the format of the rejects file gives them. */
    private final List<Field> fieldsAsWritten;

    private final List<Field> fields;
    private @Nullable WorkRow bufferedFirstRow;
    private @Nullable IOException firstRowError;

    /**
     * Returns the source unchanged unless it is a rejects file.
     *
     * @param keeping whether this run also writes rejects, so that a row which must not run again can be carried
     *     over to them
     */
    public static NumberedRows wrapIfRejects(NumberedRows source, boolean keeping, NoteListener noteListener) {
        return FileBackedSource.isRejectsHeader(Field.names(source.fields()))
                ? new RejectsFileRows(source, keeping, noteListener)
                : source;
    }

    private RejectsFileRows(NumberedRows source, boolean writesRejects, NoteListener noteListener) {
        this.source = source;
        this.writesRejects = writesRejects;
        this.noteListener = noteListener;
        this.names = Field.names(source.fields());
        this.originalFieldIndexes = IntStream.range(0, names.size())
                .filter(i -> !RejectRowFormat.isErrorField(names, i))
                .toArray();
        this.fieldsAsWritten = Arrays.stream(originalFieldIndexes)
                .mapToObj(i -> source.fields().get(i).renamed(RejectTypeTags.stripFormulaEscape(names.get(i))))
                .toList();
        RejectTypeTags types = typesOfFirstRow();
        this.fields = types == null
                ? fieldsAsWritten
                : fieldsAsWritten.stream().map(types::withOriginalType).toList();
    }

    private boolean hasTypes() {
        return names.indexOf(RejectRowFormat.ERROR_TYPES.name()) > names.indexOf("error_raw");
    }

    /** Reads the type tags of the first row. Any error is deferred until that row is requested. */
    private @Nullable RejectTypeTags typesOfFirstRow() {
        try {
            bufferedFirstRow = hasTypes() ? source.next() : null;
            return bufferedFirstRow == null || bufferedFirstRow.fault() != null || !isReject(bufferedFirstRow)
                    ? null
                    : types(bufferedFirstRow);
        } catch (IOException e) {
            firstRowError = e;
            return null;
        } catch (BadValueException e) {
            return null;
        }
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
    public RowLocations rowLocations() {
        return source.rowLocations();
    }

    private @Nullable WorkRow read() throws IOException {
        if (firstRowError != null) {
            throw firstRowError;
        }
        WorkRow row = bufferedFirstRow != null ? bufferedFirstRow : source.next();
        bufferedFirstRow = null;
        return row;
    }

    /** Returns whether the row comes from a rejects file, since other files of the same input may be ordinary files. */
    private boolean isReject(WorkRow row) {
        RowLocations.FileLocation place = rowLocations().of(row.number());
        return place == null || !place.missingFields().contains("error_undone");
    }

    @Override
    public @Nullable WorkRow next() throws IOException {
        for (WorkRow row = read(); row != null; row = read()) {
            WorkRow own = restoreOriginalRow(row);
            if (!isReject(row)) {
                return own;
            }
            Failure earlier = new Failure(
                    requireNonNullElse(text(row, "error_code"), Failure.GENERAL_ERROR_STATE),
                    0,
                    requireNonNullElse(text(row, "error_message"), "it failed before"));
            String undone = requireNonNullElse(text(row, "error_undone"), "");
            String raw = text(row, "error_raw");
            if (!Boolean.FALSE.equals(ValueText.parseServerText(undone.strip(), Kind.BOOLEAN))) {
                boolean stillUnparsed = raw != null
                        && !raw.isEmpty()
                        && Arrays.stream(own.values()).allMatch(Objects::isNull);
                return stillUnparsed ? new WorkRow(row.number(), own.values(), earlier, raw) : own;
            }
            noteListener.accept("R" + rowLocations().describeRows(row.number()).substring(1)
                    + " is not run again, because its error_undone is false.");
            if (writesRejects) {
                return new WorkRow(row.number(), own.values(), earlier.asNotRolledBack(), raw);
            }
        }
        return null;
    }

    private WorkRow restoreOriginalRow(WorkRow row) {
        @Nullable
        Object[] values = Arrays.stream(originalFieldIndexes)
                .mapToObj(i -> row.values()[i])
                .toArray();
        try {
            RejectTypeTags types = types(row);
            for (int i = 0; i < values.length; i++) {
                values[i] = types.restore(fieldsAsWritten.get(i), values[i], row.number(), rowLocations());
            }
            return new WorkRow(row.number(), values, row.fault(), row.raw());
        } catch (BadValueException e) {
            return new WorkRow(row.number(), values, Failure.of(e.at(RejectRowFormat.ERROR_TYPES.name())), null);
        }
    }

    private RejectTypeTags types(WorkRow row) {
        return new RejectTypeTags(hasTypes() ? text(row, RejectRowFormat.ERROR_TYPES.name()) : null);
    }

    private @Nullable String text(WorkRow row, String field) {
        Object value = names.contains(field) ? row.values()[names.indexOf(field)] : null;
        return value == null ? null : ValueText.of(value);
    }
}
