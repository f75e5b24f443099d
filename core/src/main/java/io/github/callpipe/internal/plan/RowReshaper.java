package io.github.callpipe.internal.plan;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.job.FieldsSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Applies a {@code fields} step to a row. */
final class RowReshaper {
    private record OutputColumn(Field field, Function<WorkRow, @Nullable Object> value, FieldOrigin origin) {
        OutputColumn named(String name) {
            return new OutputColumn(field.renamed(name), value, origin);
        }
    }

    private final List<OutputColumn> columns = new ArrayList<>();

    /** This names a field whose conversion may fail a row, or is null if there is no such field. */
    private @Nullable String fallibleField;

    /** Refuses a name that matches no field, and two fields with the same name. */
    RowReshaper(FieldsSpec spec, StepInputs stepInputs, RoutineFinder types, RowLocations rowLocations)
            throws SQLException {
        List<Field> input = stepInputs.fields();
        IntStream.range(0, input.size())
                .forEach(i -> columns.add(new OutputColumn(
                        input.get(i),
                        row -> row.values()[i],
                        stepInputs.origins().get(i))));
        if (spec.names().size() > input.size()) {
            throw JobErrors.refused("There are " + spec.names().size() + " names, for "
                    + Words.count(input.size(), "field") + ": " + String.join(", ", Field.names(input)) + ".");
        }
        replaceColumns(IntStream.range(0, spec.names().size())
                .mapToObj(i -> columns.get(i).named(spec.names().get(i)))
                .toList());
        replaceColumns(spec.keep().stream()
                .map(keptField -> {
                    OutputColumn outputColumn = columns.get(indexOfField("keep", keptField.field()));
                    return keptField.name().equals(keptField.field())
                            ? outputColumn
                            : outputColumn.named(keptField.name());
                })
                .toList());
        spec.drop().forEach(name -> columns.remove(indexOfField("drop", name)));
        // All fields are looked up before any is renamed, so that two fields can swap names.
        Map<Integer, String> renamed = new HashMap<>();
        spec.rename().forEach((from, to) -> renamed.put(indexOfField("rename", from), to));
        renamed.forEach((place, name) -> columns.set(place, columns.get(place).named(name)));
        spec.add()
                .forEach((name, value) -> columns.add(new OutputColumn(
                        new Field(name, value == null || value instanceof String ? Type.TEXT : Type.ANY),
                        row -> value,
                        FieldOrigin.KnownUpFront.constant(value))));
        checkUniqueNames();
        for (Map<String, String> keys : spec.convert()) {
            int place = indexOfField("convert", keys.getOrDefault("name", ""));
            OutputColumn before = columns.get(place);
            FieldConversion fieldConversion = new FieldConversion(keys, before.field(), types, rowLocations);
            fallibleField = fieldConversion.mayRefuse() ? before.field().name() : fallibleField;
            OutputColumn made = new OutputColumn(
                    fieldConversion.outputField,
                    row -> fieldConversion.convert(before.value().apply(row), row.number()),
                    fieldConversion.originAfterConversion(before.origin()));
            if (keys.containsKey("as")) {
                columns.add(made);
                checkUniqueNames();
            } else {
                columns.set(place, made);
            }
        }
    }

    /** Returns the preceding step's hints, with a hint added if a conversion may refuse a value. */
    RoutineHints withConversionHint(RoutineHints routineHints) {
        return fallibleField == null
                ? routineHints
                : routineHints.withCallpipeHint(
                        RoutineHint.CONVERTS_RESULTS,
                        "field " + fallibleField + " must be converted before its row is committed");
    }

    private void checkUniqueNames() {
        Set<String> taken = new HashSet<>();
        for (OutputColumn outputColumn : columns) {
            if (!taken.add(outputColumn.field().name())) {
                throw JobErrors.refused(
                        "Two fields would be named " + outputColumn.field().name() + ". Rename or drop one.");
            }
        }
    }

    private void replaceColumns(List<OutputColumn> chosen) {
        if (!chosen.isEmpty()) {
            columns.clear();
            columns.addAll(chosen);
        }
    }

    private int indexOfField(String key, String name) {
        return NameMatch.requireFieldIndex(key + " " + name, name, fields());
    }

    List<Field> fields() {
        return columns.stream().map(OutputColumn::field).toList();
    }

    List<FieldOrigin> origins() {
        return columns.stream().map(OutputColumn::origin).toList();
    }

    @Nullable
    Object[] apply(WorkRow row) {
        @Nullable Object[] made = new Object[columns.size()];
        for (int i = 0; i < made.length; i++) {
            made[i] = columns.get(i).value().apply(row);
        }
        return made;
    }
}
