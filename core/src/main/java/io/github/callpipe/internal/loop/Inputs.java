package io.github.callpipe.internal.loop;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.row.Input;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The fields that a step gets, and where each comes from.
 *
 * @param grouped whether a row stands for a group of the input's rows
 */
public record Inputs(List<Field> fields, List<Origin> origins, boolean grouped) {
    /** Those of the first step. */
    public static Inputs of(List<Field> fields, boolean grouped) {
        return new Inputs(
                fields,
                IntStream.range(0, fields.size())
                        .<Origin>mapToObj(i -> new Origin.Known(row -> row.values()[i], true))
                        .toList(),
                grouped);
    }

    public List<String> names() {
        return Field.names(fields);
    }

    /** Whether each row of a group has a value of its own in the field. */
    public boolean isPerLine(int field) {
        return grouped && origins.get(field) instanceof Origin.Known known && known.ofInput();
    }

    /** The field's value in one row of the group. */
    public @Nullable Object value(Input row, Input line, int field) {
        return isPerLine(field) ? ((Origin.Known) origins.get(field)).read().apply(line) : row.values()[field];
    }

    /** The row that the step will get, with nulls for what only the server can tell. */
    public Input known(Input source) {
        @Nullable Object[] values = new Object[origins.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] =
                    origins.get(i) instanceof Origin.Known known ? known.read().apply(source) : null;
        }
        return source.with(values);
    }

    /** Another field that the input gave the same name as this one, and that has not been named anew since; or null. */
    public @Nullable String namesake(int field) {
        return IntStream.range(0, fields.size())
                .filter(other -> other != field
                        && fields.get(field)
                                .name()
                                .equalsIgnoreCase(fields.get(other).origin()))
                .filter(other -> hasInputsName(field) && hasInputsName(other))
                .mapToObj(other -> fields.get(other).name())
                .findFirst()
                .orElse(null);
    }

    /** A repeated name has been given a number. */
    private boolean hasInputsName(int field) {
        Field own = fields.get(field);
        return origins.get(field) instanceof Origin.Known
                && own.origin() != null
                && own.type().kind() != Type.Kind.ANY
                && own.name().matches(Pattern.quote(own.origin()) + "(_\\d+)?");
    }
}
