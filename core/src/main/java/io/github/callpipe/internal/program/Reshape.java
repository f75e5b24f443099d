package io.github.callpipe.internal.program;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.job.FieldsSpec;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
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
final class Reshape {
    private record Column(Field field, Function<Input, @Nullable Object> value, Origin origin) {
        Column named(String name) {
            return new Column(field.renamed(name), value, origin);
        }
    }

    private final List<Column> columns = new ArrayList<>();

    /** This names a field whose conversion may fail a row, or is null if there is no such field. */
    private @Nullable String converted;

    /** Refuses a name that matches no field, and two fields with the same name. */
    Reshape(FieldsSpec spec, Inputs inputs, RoutineFinder types, Places places) throws SQLException {
        List<Field> input = inputs.fields();
        IntStream.range(0, input.size())
                .forEach(i -> columns.add(new Column(
                        input.get(i), row -> row.values()[i], inputs.origins().get(i))));
        if (spec.names().size() > input.size()) {
            throw Problem.refused("There are " + spec.names().size() + " names, for "
                    + Words.count(input.size(), "field") + ": " + String.join(", ", Field.names(input)) + ".");
        }
        choose(IntStream.range(0, spec.names().size())
                .mapToObj(i -> columns.get(i).named(spec.names().get(i)))
                .toList());
        choose(spec.keep().stream()
                .map(kept -> {
                    Column column = columns.get(place("keep", kept.field()));
                    return kept.name().equals(kept.field()) ? column : column.named(kept.name());
                })
                .toList());
        spec.drop().forEach(name -> columns.remove(place("drop", name)));
        // All fields are looked up before any is renamed, so that two fields can swap names.
        Map<Integer, String> renamed = new HashMap<>();
        spec.rename().forEach((from, to) -> renamed.put(place("rename", from), to));
        renamed.forEach((place, name) -> columns.set(place, columns.get(place).named(name)));
        spec.add()
                .forEach((name, value) -> columns.add(new Column(
                        new Field(name, value == null || value instanceof String ? Type.TEXT : Type.ANY),
                        row -> value,
                        Origin.Known.constant(value))));
        checkNames();
        for (Map<String, String> keys : spec.convert()) {
            int place = place("convert", keys.getOrDefault("name", ""));
            Column before = columns.get(place);
            Conversion conversion = new Conversion(keys, before.field(), types, places);
            converted = conversion.mayRefuse() ? before.field().name() : converted;
            Column made = new Column(
                    conversion.field,
                    row -> conversion.of(before.value().apply(row), row.number()),
                    conversion.origin(before.origin()));
            if (keys.containsKey("as")) {
                columns.add(made);
                checkNames();
            } else {
                columns.set(place, made);
            }
        }
    }

    /** Returns the preceding step's hints, with a hint added if a conversion may refuse a value. */
    Hints withChecks(Hints hints) {
        return converted == null
                ? hints
                : hints.also(
                        Hint.CONVERTS_RESULTS, "field " + converted + " must be converted before its row is committed");
    }

    private void checkNames() {
        Set<String> taken = new HashSet<>();
        for (Column column : columns) {
            if (!taken.add(column.field().name())) {
                throw Problem.refused(
                        "Two fields would be named " + column.field().name() + ". Rename or drop one.");
            }
        }
    }

    private void choose(List<Column> chosen) {
        if (!chosen.isEmpty()) {
            columns.clear();
            columns.addAll(chosen);
        }
    }

    private int place(String key, String name) {
        return NameMatch.field(key + " " + name, name, fields());
    }

    List<Field> fields() {
        return columns.stream().map(Column::field).toList();
    }

    List<Origin> origins() {
        return columns.stream().map(Column::origin).toList();
    }

    @Nullable
    Object[] of(Input row) {
        @Nullable Object[] made = new Object[columns.size()];
        for (int i = 0; i < made.length; i++) {
            made[i] = columns.get(i).value().apply(row);
        }
        return made;
    }
}
