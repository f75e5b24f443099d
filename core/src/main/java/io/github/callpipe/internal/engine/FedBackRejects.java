package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.internal.shared.ValueText;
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
public final class FedBackRejects implements NumberedRows {
    private final NumberedRows source;
    private final boolean keeping;
    private final Notes notes;
    private final List<String> names;
    private final int[] kept;

    /** The retained fields have here the types that the format of the rejects file gives them. */
    private final List<Field> written;

    private final List<Field> fields;
    private @Nullable Input first;
    private @Nullable IOException troubleWithFirst;

    /**
     * Returns the source unchanged unless it is a rejects file.
     *
     * @param keeping whether this run also writes rejects, so that a row which must not run again can be carried
     *     over to them
     */
    public static NumberedRows of(NumberedRows source, boolean keeping, Notes notes) {
        return SourceFile.areRejects(Field.names(source.fields()))
                ? new FedBackRejects(source, keeping, notes)
                : source;
    }

    private FedBackRejects(NumberedRows source, boolean keeping, Notes notes) {
        this.source = source;
        this.keeping = keeping;
        this.notes = notes;
        this.names = Field.names(source.fields());
        this.kept = IntStream.range(0, names.size())
                .filter(i -> !Rejects.isAdded(names, i))
                .toArray();
        this.written = Arrays.stream(kept)
                .mapToObj(i -> source.fields().get(i).renamed(CellTypes.withoutGuard(names.get(i))))
                .toList();
        CellTypes types = typesOfFirstRow();
        this.fields =
                types == null ? written : written.stream().map(types::retyped).toList();
    }

    private boolean hasTypes() {
        return names.indexOf(Rejects.ERROR_TYPES.name()) > names.indexOf("error_raw");
    }

    /** Reads the type tags of the first row. Any error is deferred until that row is requested. */
    private @Nullable CellTypes typesOfFirstRow() {
        try {
            first = hasTypes() ? source.next() : null;
            return first == null || first.fault() != null || !isReject(first) ? null : types(first);
        } catch (IOException e) {
            troubleWithFirst = e;
            return null;
        } catch (BadValue e) {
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
    public Places places() {
        return source.places();
    }

    private @Nullable Input read() throws IOException {
        if (troubleWithFirst != null) {
            throw troubleWithFirst;
        }
        Input row = first != null ? first : source.next();
        first = null;
        return row;
    }

    /** Returns whether the row comes from a rejects file, since other files of the same input may be ordinary files. */
    private boolean isReject(Input row) {
        Places.Place place = places().of(row.number());
        return place == null || !place.lacks().contains("error_undone");
    }

    @Override
    public @Nullable Input next() throws IOException {
        for (Input row = read(); row != null; row = read()) {
            Input own = ownPart(row);
            if (!isReject(row)) {
                return own;
            }
            Failure earlier = new Failure(
                    requireNonNullElse(text(row, "error_code"), Failure.GENERAL),
                    0,
                    requireNonNullElse(text(row, "error_message"), "it failed before"));
            String undone = requireNonNullElse(text(row, "error_undone"), "");
            String raw = text(row, "error_raw");
            if (!Boolean.FALSE.equals(ValueText.read(undone.strip(), Kind.BOOLEAN))) {
                boolean stillUnparsed = raw != null
                        && !raw.isEmpty()
                        && Arrays.stream(own.values()).allMatch(Objects::isNull);
                return stillUnparsed ? new Input(row.number(), own.values(), earlier, raw) : own;
            }
            notes.accept("R" + places().name(row.number()).substring(1)
                    + " is not run again, because its error_undone is false.");
            if (keeping) {
                return new Input(row.number(), own.values(), earlier.notUndone(), raw);
            }
        }
        return null;
    }

    private Input ownPart(Input row) {
        @Nullable
        Object[] values = Arrays.stream(kept).mapToObj(i -> row.values()[i]).toArray();
        try {
            CellTypes types = types(row);
            for (int i = 0; i < values.length; i++) {
                values[i] = types.restore(written.get(i), values[i], row.number(), places());
            }
            return new Input(row.number(), values, row.fault(), row.raw());
        } catch (BadValue e) {
            return new Input(row.number(), values, Failure.of(e.at(Rejects.ERROR_TYPES.name())), null);
        }
    }

    private CellTypes types(Input row) {
        return new CellTypes(hasTypes() ? text(row, Rejects.ERROR_TYPES.name()) : null);
    }

    private @Nullable String text(Input row, String field) {
        Object value = names.contains(field) ? row.values()[names.indexOf(field)] : null;
        return value == null ? null : ValueText.of(value);
    }
}
