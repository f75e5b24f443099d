package io.github.callpipe.internal.plan.loop;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The fields that a step receives, and where each field comes from.
 *
 * @param grouped whether a row represents a group of input rows
 */
public record StepInputs(List<Field> fields, List<FieldOrigin> origins, boolean grouped) {
    public static StepInputs ofFirstStep(List<Field> fields, boolean grouped) {
        return new StepInputs(
                fields,
                IntStream.range(0, fields.size())
                        .<FieldOrigin>mapToObj(i -> new FieldOrigin.KnownUpFront(row -> row.values()[i], true))
                        .toList(),
                grouped);
    }

    public List<String> names() {
        return Field.names(fields);
    }

    /** Returns whether each row of a group has its own value in the field. */
    public boolean variesWithinGroup(int field) {
        return grouped
                && origins.get(field) instanceof FieldOrigin.KnownUpFront knownUpFront
                && knownUpFront.variesByRow();
    }

    /** Returns the field's value in one row of the group. */
    public @Nullable Object valueInGroupMember(WorkRow row, WorkRow line, int field) {
        return variesWithinGroup(field)
                ? ((FieldOrigin.KnownUpFront) origins.get(field)).read().apply(line)
                : row.values()[field];
    }

    /** Returns the row that the step will receive, with nulls for the values that only the server knows. */
    public WorkRow withKnownValues(WorkRow source) {
        @Nullable Object[] values = new Object[origins.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = origins.get(i) instanceof FieldOrigin.KnownUpFront knownUpFront
                    ? knownUpFront.read().apply(source)
                    : null;
        }
        return source.withValues(values);
    }

    /**
     * Returns the name of another field that had the same name as this field in the input and has not been renamed
     * since, or null if there is none.
     */
    public @Nullable String findFieldWithSameInputName(int field) {
        return IntStream.range(0, fields.size())
                .filter(other -> other != field
                        && fields.get(field)
                                .name()
                                .equalsIgnoreCase(fields.get(other).origin()))
                .filter(other -> hasOriginalInputName(field) && hasOriginalInputName(other))
                .mapToObj(other -> fields.get(other).name())
                .findFirst()
                .orElse(null);
    }

    /** A name that the input repeats has had a number appended, and still counts as the original name. */
    private boolean hasOriginalInputName(int field) {
        Field own = fields.get(field);
        return origins.get(field) instanceof FieldOrigin.KnownUpFront
                && own.origin() != null
                && own.type().kind() != Type.Kind.ANY
                && own.name().matches(Pattern.quote(own.origin()) + "(_\\d+)?");
    }
}
