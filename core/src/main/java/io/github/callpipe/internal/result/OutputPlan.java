package io.github.callpipe.internal.result;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.plan.Match;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.TextFormat;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Describes how the results of one routine become output rows. The plan is made once, before the first row. */
public final class OutputPlan {
    final ResultSpec spec;
    final ResultForm form;

    /** These are the result set's columns according to the routine's signature. */
    final List<Field> declared;

    final List<Columns> sets = new ArrayList<>();

    public final Layout layout;

    private final Routine routine;
    private final boolean open;
    private final boolean keepsResult;
    private final @Nullable Converter resultConverter;

    /**
     * This names a field whose value may not fit the type that the user specified, or is null if there is no such
     * field.
     */
    private @Nullable String checkedField;

    /**
     * Creates the plan.
     *
     * @param listed the user's field list, with {@link Type#ANY} for each field that has no type
     */
    public OutputPlan(
            Match match,
            List<Field> input,
            Hints hints,
            ResultSpec spec,
            @Nullable Type resultType,
            @Nullable List<Field> listed,
            Literals literals) {
        this.routine = match.routine();
        this.spec = spec;
        this.form = ResultForm.of(routine, spec);
        this.declared = form.columns(routine);
        Type value = form == ResultForm.FIELDS && routine.returnsValue() ? routine.returns() : null;
        boolean scalarRows = form.givesScalarRows(routine);
        this.open = hints.leaveRowsOpen(routine);
        if (resultType != null && value == null && !scalarRows && resultType.kind() != Kind.CURSOR) {
            throw Problem.refused(
                    Setting.RESULT_TYPE,
                    " converts a scalar result, and " + routine.signature() + " returns none.",
                    Setting.FIELD.set("convert a result column"));
        }
        if (spec.set() > 1 && !open) {
            throw Problem.refused(routine.signature() + " returns no result set " + spec.set() + ".");
        }

        Literals reading = withoutChecks(literals);
        if (listed != null) {
            sets.add(new Columns(
                    listed.stream()
                            .map(field -> listed(field, scalarRows, resultType))
                            .toList(),
                    true,
                    reading));
        } else if (scalarRows) {
            Field field = new Field(
                    spec.name(), requireNonNullElse(resultType, declared.get(0).type()));
            List<Columns.Column> one = List.of(new Columns.Column(Routine.SCALAR_COLUMN, field, resultType != null));
            sets.add(new Columns(
                    spec.name().isEmpty() ? List.of() : one, spec.name().isEmpty(), reading));
        } else {
            sets.add(new Columns(open ? null : Columns.Column.unchanged(declared), false, reading));
        }
        while (sets.size() < spec.nest().size()) {
            sets.add(new Columns(null, false, reading));
        }

        this.keepsResult = value != null && !spec.name().isEmpty();
        this.resultConverter = value == null || resultType == null ? null : new Converter(value, resultType, reading);
        Type scalar = scalarRows ? declared.get(0).type() : keepsResult ? value : null;
        if (scalar != null && resultType != null && !Converter.takesAll(scalar, resultType)) {
            checkedField = spec.name();
        }
        List<Field> values = new ArrayList<>();
        List<Integer> replaced = new ArrayList<>();
        if (keepsResult) {
            values.add(new Field(spec.name(), requireNonNullElse(resultType, value)));
            replaced.add(-1);
        }
        for (Parameter out : outs()) {
            int field = match.fieldOf(out);
            values.add(match.outField(out));
            replaced.add(replaced.contains(field) ? -1 : field);
        }
        this.layout = new Layout(
                input,
                spec.nest(),
                sets,
                values,
                replaced.stream().mapToInt(i -> i).toArray());
    }

    private Columns.Column listed(Field field, boolean scalarRows, @Nullable Type resultType) {
        boolean isResult = scalarRows && field.name().equalsIgnoreCase(spec.name());
        String label = isResult ? Routine.SCALAR_COLUMN : field.name();
        Type given = field.type().kind() != Kind.ANY ? field.type() : isResult ? resultType : null;
        Type own = declared.stream()
                .filter(column -> column.name().equalsIgnoreCase(label))
                .map(Field::type)
                .findFirst()
                .orElse(Type.ANY);
        Type type = requireNonNullElse(given, own);
        if (given != null && !Converter.takesAll(own, given)) {
            checkedField = field.name();
        }
        return new Columns.Column(
                label, TextFormat.checked(new Field(field.name(), type, field.format(), null)), given != null);
    }

    /** A result is not sent to a database, so only the limits of its own type apply. */
    private static Literals withoutChecks(Literals literals) {
        return new Literals() {
            @Override
            public @Nullable Object read(String text, Type type) {
                return literals.read(text, type);
            }
        };
    }

    /** Returns the step's hints, with hints added if Callpipe may refuse one of its results. */
    public Hints withChecks(Hints own) {
        Hints ofStep = !open || sets.get(0).isListed()
                ? own
                : own.also(Hint.LEARNS_COLUMNS, "only a call can tell its columns");
        if (routine.declared() && routine.outValues().size() > 1) {
            return ofStep.also(
                    Hint.CONVERTS_RESULTS,
                    "the results must be checked against the declared signature before their row is committed");
        }
        return checkedField == null
                ? ofStep
                : ofStep.also(
                        Hint.CONVERTS_RESULTS,
                        "each result must be checked against field " + checkedField + " before its row is committed");
    }

    /** Returns whether a call produces one output row for each row of its result, however many there are. */
    public boolean givesMany() {
        return routine.returnsSet() && spec.nest().isEmpty();
    }

    /** Returns whether an empty result still produces one output row. */
    public boolean pads() {
        return spec.keepEmpty() || !outs().isEmpty();
    }

    private List<Parameter> outs() {
        return form == ResultForm.OUT_ROW ? List.of() : routine.outValues();
    }

    /** Returns why the server cannot determine a call's output rows, or null if it can. */
    public @Nullable String obstacle() {
        if (open) {
            return "its result columns are known only once it has run";
        } else if (!spec.nest().isEmpty()) {
            return null;
        } else if (form == ResultForm.ELEMENTS) {
            return "Callpipe makes its rows of an array";
        }
        boolean hasSet = form != ResultForm.FIELDS || routine.returnsSet();
        boolean isOdd =
                hasSet ? spec.outValuesLast() && !outs().isEmpty() : sets.get(0).isListed() && !pads();
        return isOdd ? "its output rows are not those of its result" : null;
    }

    /**
     * Returns where the value of each output field comes from.
     *
     * @param step the step that identifies the call's action
     */
    public List<Origin> origins(List<Origin> input, Object step) {

        List<Origin> values = new ArrayList<>();
        if (keepsResult) {
            Origin.Given result = new Origin.Given(step, 0, -1, requireNonNull(routine.returns()));
            values.add(converted(result, resultConverter));
        }
        List<Parameter> outs = outs();
        for (int i = 0; i < outs.size(); i++) {
            values.add(new Origin.Given(
                    step, i + (routine.returnsValue() ? 1 : 0), -1, outs.get(i).type()));
        }
        List<Origin> middle = new ArrayList<>();
        if (open || !spec.nest().isEmpty() || form == ResultForm.ELEMENTS) {
            middle.addAll(Collections.nCopies(layout.middleWidth(), new Origin.Hidden("Callpipe makes of a result")));
        } else {
            Columns.Picker picker = sets.get(0).picker(declared);
            for (int i = 0; i < picker.sources().length; i++) {
                int source = picker.sources()[i];
                boolean ofAttribute = form == ResultForm.ATTRIBUTES;
                middle.add(
                        source < 0
                                ? Origin.Known.constant(null)
                                : converted(
                                        new Origin.Given(
                                                step,
                                                ofAttribute ? 0 : source,
                                                ofAttribute ? source : -1,
                                                declared.get(source).type()),
                                        picker.converters()[i]));
            }
        }
        return Arrays.stream(layout.row(input.toArray(), middle.toArray(), values.toArray()))
                .map(Origin.class::cast)
                .toList();
    }

    private static Origin converted(Origin.Given given, @Nullable Converter converter) {
        return converter == null ? given : given.asConverted(Converter.onlyWidens(given.type(), converter.target()));
    }

    public @Nullable Object[] passedOver(@Nullable Object[] input) {
        return layout.row(input, new Object[0], null);
    }

    /** Returns a call's return value and OUT values, in the order that the layout expects. */
    @Nullable
    Object[] values(@Nullable Object returned, @Nullable Object[] outValues) {
        if (!keepsResult) {
            return form == ResultForm.OUT_ROW ? new Object[0] : outValues;
        }
        @Nullable Object[] values = new Object[outValues.length + 1];
        try {
            values[0] = resultConverter == null ? returned : resultConverter.convert(returned);
        } catch (BadValue e) {
            throw e.at("field " + spec.name());
        }
        System.arraycopy(outValues, 0, values, 1, outValues.length);
        return values;
    }
}
