package io.github.callpipe.internal.plan.result;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.match.RoutineMatch;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.TextFormat;
import io.github.callpipe.internal.value.convert.LiteralRules;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Describes how the results of one routine become output rows. The plan is made once, before the first row. */
public final class ResultMapping {
    final ResultSpec spec;
    final ResultForm form;

    /** These are the result set's columns according to the routine's signature. */
    final List<Field> declaredColumns;

    final List<ResultColumns> keptResultSets = new ArrayList<>();

    public final OutputRowLayout layout;

    private final Routine routine;
    private final boolean hasUnknownColumns;
    private final boolean keepsResult;
    private final @Nullable ValueConverter resultConverter;

    /**
     * This names a field whose value may not fit the type that the user specified, or is null if there is no such
     * field.
     */
    private @Nullable String fallibleField;

    /**
     * Creates the plan.
     *
     * @param listed the user's field list, with {@link Type#ANY} for each field that has no type
     */
    public ResultMapping(
            RoutineMatch routineMatch,
            List<Field> input,
            RoutineHints routineHints,
            ResultSpec spec,
            @Nullable Type resultType,
            @Nullable List<Field> listed,
            LiteralRules literalRules) {
        this.routine = routineMatch.routine();
        this.spec = spec;
        this.form = ResultForm.of(routine, spec);
        this.declaredColumns = form.columns(routine);
        Type value = form == ResultForm.FIELDS && routine.returnsValue() ? routine.returns() : null;
        boolean scalarRows = form.returnsScalarRows(routine);
        this.hasUnknownColumns = routineHints.mayReturnUndeclaredColumns(routine);
        if (resultType != null && value == null && !scalarRows && resultType.kind() != Kind.CURSOR) {
            throw JobErrors.refused(
                    Setting.RESULT_TYPE,
                    " converts a scalar result, and " + routine.signature() + " returns none.",
                    Setting.FIELD.set("convert a result column"));
        }
        if (spec.resultSetNumber() > 1 && !hasUnknownColumns) {
            throw JobErrors.refused(routine.signature() + " returns no result set " + spec.resultSetNumber() + ".");
        }

        LiteralRules uncheckedLiteralRules = withoutChecks(literalRules);
        if (listed != null) {
            keptResultSets.add(new ResultColumns(
                    listed.stream()
                            .map(field -> listedColumn(field, scalarRows, resultType))
                            .toList(),
                    true,
                    uncheckedLiteralRules));
        } else if (scalarRows) {
            Field field = new Field(
                    spec.name(),
                    requireNonNullElse(resultType, declaredColumns.get(0).type()));
            List<ResultColumns.KeptColumn> one =
                    List.of(new ResultColumns.KeptColumn(Routine.SCALAR_COLUMN, field, resultType != null));
            keptResultSets.add(new ResultColumns(
                    spec.name().isEmpty() ? List.of() : one, spec.name().isEmpty(), uncheckedLiteralRules));
        } else {
            keptResultSets.add(new ResultColumns(
                    hasUnknownColumns ? null : ResultColumns.KeptColumn.unchanged(declaredColumns),
                    false,
                    uncheckedLiteralRules));
        }
        while (keptResultSets.size() < spec.nest().size()) {
            keptResultSets.add(new ResultColumns(null, false, uncheckedLiteralRules));
        }

        this.keepsResult = value != null && !spec.name().isEmpty();
        this.resultConverter = value == null || resultType == null
                ? null
                : new ValueConverter(value, resultType, uncheckedLiteralRules);
        Type scalar = scalarRows ? declaredColumns.get(0).type() : keepsResult ? value : null;
        if (scalar != null && resultType != null && !ValueConverter.alwaysFits(scalar, resultType)) {
            fallibleField = spec.name();
        }
        List<Field> values = new ArrayList<>();
        List<Integer> replaced = new ArrayList<>();
        if (keepsResult) {
            values.add(new Field(spec.name(), requireNonNullElse(resultType, value)));
            replaced.add(-1);
        }
        for (Parameter out : outParameters()) {
            int field = routineMatch.fieldIndexOf(out);
            values.add(routineMatch.outField(out));
            replaced.add(replaced.contains(field) ? -1 : field);
        }
        this.layout = new OutputRowLayout(
                input,
                spec.nest(),
                keptResultSets,
                values,
                replaced.stream().mapToInt(i -> i).toArray());
    }

    private ResultColumns.KeptColumn listedColumn(Field field, boolean scalarRows, @Nullable Type resultType) {
        boolean isResult = scalarRows && field.name().equalsIgnoreCase(spec.name());
        String label = isResult ? Routine.SCALAR_COLUMN : field.name();
        Type given = field.type().kind() != Kind.ANY ? field.type() : isResult ? resultType : null;
        Type own = declaredColumns.stream()
                .filter(column -> column.name().equalsIgnoreCase(label))
                .map(Field::type)
                .findFirst()
                .orElse(Type.ANY);
        Type type = requireNonNullElse(given, own);
        if (given != null && !ValueConverter.alwaysFits(own, given)) {
            fallibleField = field.name();
        }
        return new ResultColumns.KeptColumn(
                label, TextFormat.validated(new Field(field.name(), type, field.format(), null)), given != null);
    }

    /** A result is not sent to a database, so only the limits of its own type apply. */
    private static LiteralRules withoutChecks(LiteralRules literalRules) {
        return new LiteralRules() {
            @Override
            public @Nullable Object parseLiteral(String text, Type type) {
                return literalRules.parseLiteral(text, type);
            }
        };
    }

    /** Returns the step's hints, with hints added if Callpipe may refuse one of its results. */
    public RoutineHints withResultHints(RoutineHints own) {
        RoutineHints ofStep = !hasUnknownColumns || keptResultSets.get(0).isListedByUser()
                ? own
                : own.withCallpipeHint(RoutineHint.HAS_DYNAMIC_COLUMNS, "only a call can tell its columns");
        if (routine.declared() && routine.outValues().size() > 1) {
            return ofStep.withCallpipeHint(
                    RoutineHint.CONVERTS_RESULTS,
                    "the results must be checked against the declared signature before their row is committed");
        }
        return fallibleField == null
                ? ofStep
                : ofStep.withCallpipeHint(
                        RoutineHint.CONVERTS_RESULTS,
                        "each result must be checked against field " + fallibleField + " before its row is committed");
    }

    /** Returns whether a call produces one output row for each row of its result, however many there are. */
    public boolean returnsManyRows() {
        return routine.returnsSet() && spec.nest().isEmpty();
    }

    /** Returns whether an empty result still produces one output row. */
    public boolean padsEmptyResult() {
        return spec.keepEmpty() || !outParameters().isEmpty();
    }

    private List<Parameter> outParameters() {
        return form == ResultForm.OUT_ROW ? List.of() : routine.outValues();
    }

    /** Returns why the server cannot determine a call's output rows, or null if it can. */
    public @Nullable String whyNotInServerLoop() {
        if (hasUnknownColumns) {
            return "its result columns are known only once it has run";
        } else if (!spec.nest().isEmpty()) {
            return null;
        } else if (form == ResultForm.ELEMENTS) {
            return "Callpipe builds its rows from an array";
        }
        boolean hasSet = form != ResultForm.FIELDS || routine.returnsSet();
        boolean rowsDifferFromResult = hasSet
                ? spec.outValuesLast() && !outParameters().isEmpty()
                : keptResultSets.get(0).isListedByUser() && !padsEmptyResult();
        return rowsDifferFromResult ? "its output rows are not those of its result" : null;
    }

    /**
     * Returns where the value of each output field comes from.
     *
     * @param step the calling step, which serves only as a key
     */
    public List<FieldOrigin> origins(List<FieldOrigin> input, Object step) {

        List<FieldOrigin> values = new ArrayList<>();
        if (keepsResult) {
            FieldOrigin.ServerResult result =
                    new FieldOrigin.ServerResult(step, 0, -1, requireNonNull(routine.returns()));
            values.add(converted(result, resultConverter));
        }
        List<Parameter> outs = outParameters();
        for (int i = 0; i < outs.size(); i++) {
            values.add(new FieldOrigin.ServerResult(
                    step, i + (routine.returnsValue() ? 1 : 0), -1, outs.get(i).type()));
        }
        List<FieldOrigin> resultSetOrigins = new ArrayList<>();
        if (hasUnknownColumns || !spec.nest().isEmpty() || form == ResultForm.ELEMENTS) {
            resultSetOrigins.addAll(Collections.nCopies(
                    layout.resultSetWidth(), new FieldOrigin.ClientDerived("Callpipe makes of a result")));
        } else {
            ResultColumns.ColumnPicker columnPicker = keptResultSets.get(0).pickerFor(declaredColumns);
            for (int i = 0; i < columnPicker.sourceIndexes().length; i++) {
                int source = columnPicker.sourceIndexes()[i];
                boolean ofAttribute = form == ResultForm.ATTRIBUTES;
                resultSetOrigins.add(
                        source < 0
                                ? FieldOrigin.KnownUpFront.constant(null)
                                : converted(
                                        new FieldOrigin.ServerResult(
                                                step,
                                                ofAttribute ? 0 : source,
                                                ofAttribute ? source : -1,
                                                declaredColumns.get(source).type()),
                                        columnPicker.converters()[i]));
            }
        }
        return Arrays.stream(layout.buildRow(input.toArray(), resultSetOrigins.toArray(), values.toArray()))
                .map(FieldOrigin.class::cast)
                .toList();
    }

    private static FieldOrigin converted(
            FieldOrigin.ServerResult serverResult, @Nullable ValueConverter valueConverter) {
        return valueConverter == null
                ? serverResult
                : serverResult.asConverted(ValueConverter.isWideningOnly(serverResult.type(), valueConverter.target()));
    }

    public @Nullable Object[] rowForSkippedCall(@Nullable Object[] input) {
        return layout.buildRow(input, new Object[0], null);
    }

    /** Returns a call's return value and OUT values, in the order that the layout expects. */
    @Nullable
    Object[] singleValues(@Nullable Object returned, @Nullable Object[] outValues) {
        if (!keepsResult) {
            return form == ResultForm.OUT_ROW ? new Object[0] : outValues;
        }
        @Nullable Object[] values = new Object[outValues.length + 1];
        try {
            values[0] = resultConverter == null ? returned : resultConverter.convert(returned);
        } catch (BadValueException e) {
            throw e.at("field " + spec.name());
        }
        System.arraycopy(outValues, 0, values, 1, outValues.length);
        return values;
    }
}
