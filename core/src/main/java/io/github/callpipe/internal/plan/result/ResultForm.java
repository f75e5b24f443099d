package io.github.callpipe.internal.plan.result;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import java.util.List;

/** How a routine's return value, or a function's OUT values, appear in the output. */
enum ResultForm {
    /** The return value, if there is one, and each OUT value become fields. */
    FIELDS,
    /** The returned composite becomes the only row of a result set. */
    ATTRIBUTES,
    /** The returned scalar becomes the only row of a result set, so that a field list can select it. */
    SCALAR_ROW,
    /** A function's OUT values become the only row of a result set, so that a field list can select them. */
    OUT_ROW,
    /** The returned array's elements are the rows of a result set. */
    ELEMENTS;

    static ResultForm of(Routine routine, ResultSpec spec) {
        Type value = routine.returnsValue() ? routine.returns() : null;
        if (spec.unnest()) {
            if (value == null || value.kind() != Kind.ARRAY) {
                throw JobErrors.refused(
                        Setting.UNNEST, " needs a returned array, and " + routine.signature() + " returns none.");
            }
            return ELEMENTS;
        }
        if (value != null && value.kind() == Kind.COMPOSITE) {
            return spec.name().equals(ResultSpec.DEFAULT_NAME) && spec.type() == null ? ATTRIBUTES : FIELDS;
        }
        if (spec.fields() == null || routine.kind() != Routine.Kind.FUNCTION || routine.givesCursors()) {
            return FIELDS;
        }
        if (value != null) {
            return SCALAR_ROW;
        }
        return routine.returns() == null && !routine.outValues().isEmpty() ? OUT_ROW : FIELDS;
    }

    /** Returns the columns of the routine's result set, as far as its signature shows them. */
    List<Field> columns(Routine routine) {
        return switch (this) {
            case FIELDS -> routine.returnsSet() ? routine.columns() : List.of();
            case ATTRIBUTES, SCALAR_ROW -> routine.columns();
            case OUT_ROW -> routine.outValues().stream().map(Parameter::field).toList();
            case ELEMENTS ->
                List.of(new Field(
                        Routine.SCALAR_COLUMN, requireNonNull(routine.returns()).element()));
        };
    }

    boolean returnsScalarRows(Routine routine) {
        return this == SCALAR_ROW
                || this == ELEMENTS
                || (routine.returnsSet()
                        && !routine.columns().isEmpty()
                        && requireNonNull(routine.returns()).kind() != Kind.COMPOSITE);
    }
}
