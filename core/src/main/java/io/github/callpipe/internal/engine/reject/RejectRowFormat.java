package io.github.callpipe.internal.engine.reject;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Wording;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Defines the fields and values of a rejected row. */
public final class RejectRowFormat {
    private static final List<Field> ERROR_FIELDS = List.of(
            new Field("error_row", Type.BIGINT),
            new Field("error_code", Type.TEXT),
            new Field("error_message", Type.TEXT),
            new Field("error_undone", Type.BOOLEAN),
            new Field("error_raw", Type.TEXT));

    private static final Field ERROR_FILE = new Field("error_file", Type.TEXT);
    private static final Field ERROR_LINE = new Field("error_line", Type.BIGINT);
    public static final Field ERROR_TYPES = new Field("error_types", Type.TEXT);

    /** These fields describe where a reject comes from. The input determines which of them an output has. */
    private static final List<Field> ORIGIN_FIELDS = List.of(ERROR_FILE, ERROR_LINE, ERROR_TYPES);

    private RejectRowFormat() {}

    /**
     * Returns whether a field of a rejects file was added to the original row. The optional error fields count only if
     * they come after the mandatory error fields.
     */
    public static boolean isErrorField(List<String> names, int field) {
        String name = names.get(field);
        return Field.names(ERROR_FIELDS).contains(name)
                || (Field.names(ORIGIN_FIELDS).contains(name) && field > names.indexOf("error_raw"));
    }

    public static OutputFields outputFields(List<Field> input, InputValueFormat inputValueFormat) {
        return new RejectOutputFields(input, inputValueFormat);
    }

    /**
     * Inside a run, a reject carries its row number in the run. On output it gets its file name, its row and line
     * number in that file, and its type tags.
     */
    private static final class RejectOutputFields implements OutputFields {
        private final InputValueFormat inputValueFormat;
        private final RowLocations rowLocations;
        private final List<Field> inputFields;
        private final List<Field> optionalErrorFields = new ArrayList<>();

        RejectOutputFields(List<Field> input, InputValueFormat inputValueFormat) {
            this.inputValueFormat = inputValueFormat;
            this.rowLocations = inputValueFormat.places();
            if (rowLocations.hasFiles()) {
                optionalErrorFields.add(ERROR_FILE);
            }
            if (rowLocations.hasLines()) {
                optionalErrorFields.add(ERROR_LINE);
            }
            if (rowLocations.isUserInput()) {
                optionalErrorFields.add(ERROR_TYPES);
            }
            // An input field with a clashing name is renamed, so that the file is recognised as a rejects file when it
            // is fed back.
            List<String> errors = Field.names(Stream.concat(ERROR_FIELDS.stream(), optionalErrorFields.stream())
                    .toList());
            Set<String> taken = new HashSet<>(errors);
            this.inputFields = input.stream()
                    .map(field ->
                            errors.contains(field.name()) ? field.renamed(Field.claim(field.name(), taken)) : field)
                    .toList();
        }

        @Override
        public List<Field> fields() {
            return Stream.of(inputFields, ERROR_FIELDS, optionalErrorFields)
                    .flatMap(List::stream)
                    .toList();
        }

        /** A checkpoint's rejects file may have been started without the optional columns. */
        @Override
        public void settle(List<String> names) {
            optionalErrorFields.removeIf(field -> !field.equals(ERROR_FILE) && !names.contains(field.name()));
        }

        @Override
        public @Nullable Object[] padToCurrentFields(@Nullable Object[] row) {
            @Nullable Object[] all = selfContained(row);
            int width = inputFields.size() + ERROR_FIELDS.size();
            @Nullable Object[] complete = Arrays.copyOf(all, width + optionalErrorFields.size());
            for (int i = 0; i < optionalErrorFields.size(); i++) {
                complete[width + i] = all[width + ORIGIN_FIELDS.indexOf(optionalErrorFields.get(i))];
            }
            return complete;
        }

        /** Returns the row with a value for each of {@link #ORIGIN_FIELDS}. */
        @Override
        public @Nullable Object[] selfContained(@Nullable Object[] row) {
            int width = inputFields.size() + ERROR_FIELDS.size();
            @Nullable Object[] all = Arrays.copyOf(row, width + ORIGIN_FIELDS.size());
            if (row.length == all.length || !rowLocations.isUserInput()) {
                return all;
            }
            // A row whose file is gone already carries that file's name and its row number in that file.
            long number = row.length > width ? 0 : (Long) requireNonNull(row[inputFields.size()]);
            RowLocations.FileLocation place = rowLocations.of(number);
            if (place != null) {
                all[inputFields.size()] = number - place.rowsBefore();
                all[width] = place.name();
            }
            long line = rowLocations.line(number);
            all[width + 1] = line == 0 ? null : line;
            all[width + 2] = RejectTypeTags.describe(inputFields, row, number, inputValueFormat);
            return all;
        }
    }

    public static @Nullable Object[] toRejectRow(
            WorkRow input, Failure failure, Wording wording, @Nullable String file) {
        String message = failure.remedies().isEmpty()
                ? failure.message()
                : MessageText.of(failure.message(), failure.remedies()).in(wording);
        Object[] error = {input.number(), failure.sqlState(), message, failure.rolledBack(), input.raw()};
        @Nullable
        Object[] row = Arrays.copyOf(input.values(), input.values().length + error.length + (file == null ? 0 : 1));
        row[row.length - 1] = file;
        System.arraycopy(error, 0, row, input.values().length, error.length);
        return row;
    }

    /** Returns the failure stored in a rejected row that has {@code width} input fields. */
    public static Failure readFailure(@Nullable Object[] row, int width) {
        Failure failure = new Failure(String.valueOf(row[width + 1]), 0, String.valueOf(row[width + 2]));
        return Boolean.FALSE.equals(row[width + 3]) ? failure.asNotRolledBack() : failure;
    }

    /** Returns the input row of a reject, with its failure. */
    public static WorkRow readInput(@Nullable Object[] row, int width) {
        return new WorkRow(
                (Long) requireNonNull(row[width]), Arrays.copyOf(row, width), readFailure(row, width), (String)
                        row[width + 4]);
    }
}
