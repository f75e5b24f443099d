package io.github.callpipe.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Wording;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.value.Spelling;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The form of a rejected row, and the reading of rejects that are fed back as input. */
public final class Rejects {
    private static final List<Field> ERROR_FIELDS = List.of(
            new Field("error_row", Type.BIGINT),
            new Field("error_code", Type.TEXT),
            new Field("error_message", Type.TEXT),
            new Field("error_undone", Type.BOOLEAN),
            new Field("error_raw", Type.TEXT));

    private static final Field ERROR_FILE = new Field("error_file", Type.TEXT);

    private Rejects() {}

    /** Inside a run a reject has the row's number in the run. On its way out it gets its file, and its number in that. */
    static OutputFields shape(List<Field> input, Places places) {
        List<Field> errors = Stream.concat(
                        ERROR_FIELDS.stream(), Stream.of(ERROR_FILE).filter(file -> places.hasFiles()))
                .toList();
        // The input's own fields give way, so that the file can be recognised when it is fed back.
        Set<String> taken = new HashSet<>(Field.names(errors));
        Stream<Field> own = input.stream()
                .map(field -> Field.names(errors).contains(field.name())
                        ? field.renamed(Field.claim(field.name(), taken))
                        : field);
        List<Field> fields = Stream.concat(own, errors.stream()).toList();
        return new OutputFields() {
            @Override
            public List<Field> fields() {
                return fields;
            }

            @Override
            public @Nullable Object[] complete(@Nullable Object[] row) {
                return row.length == fields.size()
                        ? row
                        : Arrays.copyOf(placed(row, input.size(), places), fields.size());
            }
        };
    }

    /** The reject with its file as one more value, unless it has that or there is none. */
    private static @Nullable Object[] placed(@Nullable Object[] row, int width, Places places) {
        long number = (Long) requireNonNull(row[width]);
        Places.Place place = row.length > width + ERROR_FIELDS.size() ? null : places.of(number);
        if (place == null) {
            return row;
        }
        @Nullable Object[] placed = Arrays.copyOf(row, row.length + 1);
        placed[width] = number - place.before();
        placed[row.length] = place.name();
        return placed;
    }

    static @Nullable Object[] row(Input input, Failure failure, Wording wording, @Nullable String file) {
        String message = failure.remedies().isEmpty()
                ? failure.message()
                : Text.of(failure.message(), failure.remedies()).in(wording);
        Object[] error = {input.number(), failure.sqlState(), message, failure.undone(), input.raw()};
        @Nullable
        Object[] row = Arrays.copyOf(input.values(), input.values().length + error.length + (file == null ? 0 : 1));
        row[row.length - 1] = file;
        System.arraycopy(error, 0, row, input.values().length, error.length);
        return row;
    }

    /** The failure of a rejected row that has so many input fields. */
    public static Failure failure(@Nullable Object[] row, int width) {
        Failure failure = new Failure(String.valueOf(row[width + 1]), 0, String.valueOf(row[width + 2]));
        return Boolean.FALSE.equals(row[width + 3]) ? failure.notUndone() : failure;
    }

    /**
     * The rows themselves, unless they are rejects.
     *
     * @param keeping whether this run has rejects too, to which a row that must not run again can move on
     */
    public static NumberedRows fedBack(NumberedRows source, boolean keeping, Spelling spelling, Notes notes) {
        List<String> names = Field.names(source.fields());
        return names.contains("error_row") && names.contains("error_undone")
                ? new FedBack(source, keeping, spelling, notes)
                : source;
    }

    private static final class FedBack implements NumberedRows {
        private final NumberedRows source;
        private final boolean keeping;
        private final Notes notes;
        private final List<String> names;
        private final int[] kept;

        private final Spelling spelling;

        FedBack(NumberedRows source, boolean keeping, Spelling spelling, Notes notes) {
            this.spelling = spelling;
            this.source = source;
            this.keeping = keeping;
            this.notes = notes;
            this.names = Field.names(source.fields());
            this.kept = IntStream.range(0, names.size())
                    .filter(i -> !Field.names(ERROR_FIELDS).contains(names.get(i)))
                    .filter(i -> !names.get(i).equals(ERROR_FILE.name()) || i < names.indexOf("error_raw"))
                    .toArray();
        }

        @Override
        public List<Field> fields() {
            return Arrays.stream(kept).mapToObj(source.fields()::get).toList();
        }

        @Override
        public double progress() {
            return source.progress();
        }

        @Override
        public Places places() {
            return source.places();
        }

        @Override
        public @Nullable Input next() throws IOException {
            for (Input row = source.next(); row != null; row = source.next()) {
                @Nullable Object[] all = row.values();
                @Nullable
                Object[] values = Arrays.stream(kept).mapToObj(i -> all[i]).toArray();
                Places.Place place = places().of(row.number());
                if (place != null && place.lacks().contains("error_undone")) {
                    return new Input(row.number(), values, row.fault(), row.raw());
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
                            && Arrays.stream(values).allMatch(Objects::isNull);
                    // The rejects are written with commas, so they no longer show why a number like 1.234 was in doubt.
                    boolean stillInDoubt = Arrays.stream(values)
                            .anyMatch(value ->
                                    value instanceof String text && spelling.leavesInDoubt(text, earlier.message()));
                    return stillUnparsed || stillInDoubt
                            ? new Input(row.number(), values, earlier, raw)
                            : new Input(row.number(), values, row.fault(), row.raw());
                }
                notes.accept("R" + places().name(row.number()).substring(1)
                        + " is not run again, because its error_undone is false.");
                if (keeping) {
                    return new Input(row.number(), values, earlier.notUndone(), raw);
                }
            }
            return null;
        }

        private @Nullable String text(Input row, String field) {
            Object value = names.contains(field) ? row.values()[names.indexOf(field)] : null;
            return value == null ? null : ValueText.of(value);
        }
    }
}
