package io.github.callpipe;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.FieldsSpec;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.ParamSpec;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.job.StepOutputRules;
import io.github.callpipe.internal.job.StepSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns one row into any number of rows by running something in the database. A step is immutable: each setting returns
 * a new step. Each setting does the same as the job-file key of that name.
 */
public abstract sealed class Step {
    /** The settings that every kind of step has. */
    record CommonSettings(String name, @Nullable String runsWhen, StepOutputRules outputRules) {
        CommonSettings(String name) {
            this(name, null, StepOutputRules.NONE);
        }

        CommonSettings named(String newName) {
            return new CommonSettings(newName, runsWhen, outputRules);
        }

        CommonSettings when(String condition) {
            return new CommonSettings(name, condition, outputRules);
        }

        CommonSettings failIf(String condition) {
            return withOutputRules(
                    new StepOutputRules(outputRules.say(), condition, outputRules.failMessage(), outputRules.keepIf()));
        }

        CommonSettings withOutputRules(StepOutputRules other) {
            return new CommonSettings(name, runsWhen, other);
        }
    }

    private final CommonSettings commonSettings;

    private Step(CommonSettings commonSettings) {
        this.commonSettings = commonSettings;
    }

    /**
     * Creates a step that calls a routine.
     *
     * @param routine {@code name}, {@code schema.name}, or {@code name(integer, text)} to choose an overload
     */
    public static OfCall call(String routine) {
        return new OfCall(
                new CommonSettings(routine.replaceFirst("(?s)\\(.*", "").strip()), new CallDraft(routine));
    }

    /**
     * Creates a step that runs one statement that returns rows, such as a SELECT or an INSERT with RETURNING. Each
     * {@code :field} placeholder is bound as a value.
     */
    public static OfSelect select(String sql) {
        return new OfSelect(new CommonSettings("select"), sql, new CallDraft(""));
    }

    /** Creates a step that runs the same script for every row. Each {@code :field} placeholder is bound as a value. */
    public static OfScript script(String sql) {
        return new OfScript(
                new CommonSettings("script"),
                new ScriptSpec(sql, null, null, false, ScriptSpec.parseCounts(ScriptSpec.COUNTS)));
    }

    /** Creates a step that runs the script that each row holds in this field. */
    public static OfScript scriptIn(String field) {
        return new OfScript(
                new CommonSettings("script"),
                new ScriptSpec(null, field, null, false, ScriptSpec.parseCounts(ScriptSpec.COUNTS)));
    }

    /**
     * Creates a step from a call that is written out without its keyword, such as {@code staging.load('orders')}. The
     * call is the same for every row.
     */
    public static Step execute(String call) {
        return new OfWrittenCall(
                new CommonSettings(call.replaceFirst("(?s)\\(.*", "").strip()), new ExecuteSpec(call));
    }

    /**
     * Creates the step that a job file calls {@code fields}. It picks, renames, adds and converts fields, and needs no
     * database.
     */
    public static OfFields reshape() {
        return new OfFields(
                new CommonSettings("fields"),
                new FieldsSpec(List.of(), List.of(), List.of(), Map.of(), Map.of(), List.of()));
    }

    /** Sets the step's name in messages. By default, a step is named after its routine or its kind. */
    public abstract Step named(String newName);

    /**
     * Runs the step only if the database evaluates the condition to true. Otherwise the row continues with nulls for
     * the step's results. A reshaping step has no results, and accepts no such condition.
     *
     * @param condition SQL in which each {@code :field} is bound as a value, such as {@code :qty > 0}
     */
    public abstract Step when(String condition);

    /**
     * Fails the input row with SQLSTATE 45Z01, and rolls back its work, if the condition is true for an output row of
     * the step.
     */
    public abstract Step failIf(String condition);

    /**
     * Sets the message of a {@link #failIf} failure. {@code {field}} stands for one value of the row, and {@code {*}}
     * for all its values.
     */
    public final Step failMessage(String text) {
        StepOutputRules stepOutputRules = commonSettings.outputRules();
        return with(commonSettings.withOutputRules(
                new StepOutputRules(stepOutputRules.say(), stepOutputRules.failIf(), text, stepOutputRules.keepIf())));
    }

    /**
     * Keeps only the step's output rows for which the condition is true. The work that produced the other rows is not
     * rolled back.
     */
    public final Step keepIf(String condition) {
        StepOutputRules stepOutputRules = commonSettings.outputRules();
        return with(commonSettings.withOutputRules(new StepOutputRules(
                stepOutputRules.say(), stepOutputRules.failIf(), stepOutputRules.failMessage(), condition)));
    }

    /**
     * Sends the run's listener a notice for each output row of the step. The text may contain the same placeholders as
     * in {@link #failMessage}.
     */
    public final Step say(String text) {
        StepOutputRules stepOutputRules = commonSettings.outputRules();
        return with(commonSettings.withOutputRules(new StepOutputRules(
                text, stepOutputRules.failIf(), stepOutputRules.failMessage(), stepOutputRules.keepIf())));
    }

    abstract Step with(CommonSettings other);

    CommonSettings commonSettings() {
        return commonSettings;
    }

    /**
     * Builds the step's specification under a unique name.
     *
     * @param taken the names of the earlier steps
     */
    JobSpec.NamedStep spec(Set<String> taken) {
        return new JobSpec.NamedStep(
                Field.claim(commonSettings.name(), taken),
                spec(),
                commonSettings.runsWhen(),
                commonSettings.outputRules().validated());
    }

    abstract StepSpec spec();

    /** Calls a routine. Each parameter takes the field of the same name, and the results are added to the row. */
    public static final class OfCall extends Step {
        private final CallDraft draft;

        private OfCall(CommonSettings head, CallDraft draft) {
            super(head);
            this.draft = draft;
        }

        private OfCall with(Consumer<CallDraft> change) {
            CallDraft next = draft.copy();
            change.accept(next);
            return new OfCall(commonSettings(), next);
        }

        @Override
        public OfCall named(String newName) {
            return with(commonSettings().named(newName));
        }

        @Override
        public OfCall when(String condition) {
            return with(commonSettings().when(condition));
        }

        @Override
        public OfCall failIf(String condition) {
            return with(commonSettings().failIf(condition));
        }

        @Override
        OfCall with(CommonSettings other) {
            return new OfCall(other, draft);
        }

        /**
         * Passes the value of an input field to a parameter.
         *
         * @param parameter the parameter's name or 1-based position, with dots for an attribute of a composite,
         *     such as {@code address.zip}
         * @param field the field's name, or {@code *} for the whole row as JSON
         */
        public OfCall map(String parameter, String field) {
            return with(next -> next.map = CopyOnWriteDraft.plus(next.map, parameter, field));
        }

        /**
         * Passes the same value to a parameter for all rows. The parameter is identified by its name or its 1-based
         * position.
         */
        public OfCall arg(String parameter, @Nullable Object value) {
            return with(next -> next.arg = CopyOnWriteDraft.plusNullableValue(next.arg, parameter, value));
        }

        /** Names the field for an OUT parameter's value. */
        public OfCall as(String parameter, String field) {
            return with(next -> next.as = CopyOnWriteDraft.plus(next.as, parameter, field));
        }

        /**
         * Makes a parameter, or an attribute of a parameter, take its default, or null if it has no default. Use this
         * when the job is refused because an unused field has a similar name.
         */
        public OfCall useDefault(String parameter) {
            return with(next -> next.defaults = CopyOnWriteDraft.plus(next.defaults, parameter));
        }

        /** Turns off matching by name, so that parameters receive only what {@link #map} and {@link #arg} specify. */
        public OfCall noMatch() {
            return with(next -> next.matchesByName = false);
        }

        /**
         * Declares the types of the arguments, in order, so that the closest overload is chosen. If the routine is not
         * in the catalog and {@link #map} assigns a field to each position, the routine is called as one of the
         * database's built-in functions.
         *
         * @param types SQL or Hop type names, or {@code *} for the type of the argument's field
         */
        public OfCall types(String... types) {
            return with(next -> next.types = List.of(types));
        }

        /** Chooses the procedure when a function has the same name. */
        public OfCall procedure() {
            return with(next -> next.kind = Routine.Kind.PROCEDURE);
        }

        /** Chooses the function when a procedure has the same name. */
        public OfCall function() {
            return with(next -> next.kind = Routine.Kind.FUNCTION);
        }

        /** Declares the signature by hand: each parameter as {@code NAME:DIRECTION:TYPE}. */
        public OfCall params(String... declarations) {
            return with(next -> next.params = ParamSpec.parse(List.of(declarations)));
        }

        /** Names the output field for a scalar result. An empty name drops the result. */
        public OfCall result(String field) {
            return with(next -> next.result = field);
        }

        public OfCall resultType(String type) {
            return with(next -> next.resultType = type);
        }

        /** Takes the output rows from the result set with this 1-based number. */
        public OfCall resultSet(int number) {
            return with(next -> next.resultSet = number);
        }

        /** Returns one output row per call. Each of these fields holds one result set, as a list. */
        public OfCall nest(String... fields) {
            return with(next -> next.nest = List.of(fields));
        }

        /** Lists the result columns to keep: each as {@code NAME[:TYPE[:FORMAT]]}. */
        public OfCall fields(String... columns) {
            return with(next -> next.fields = FieldSpec.parse(List.of(columns)));
        }

        /** Adds a column to the result columns to keep. An empty string adds no column. */
        public OfCall field(String column) {
            return with(next -> next.fields = Stream.concat(
                            requireNonNullElse(next.fields, List.<FieldSpec>of()).stream(),
                            FieldSpec.parse(List.of(column)).stream())
                    .toList());
        }

        /**
         * Adds a column to the result columns to keep, with each property given separately.
         *
         * @param length the number of characters of text, or of digits of a number
         * @param precision the number of decimal places
         */
        public OfCall field(
                String column,
                @Nullable String type,
                @Nullable String format,
                @Nullable Integer length,
                @Nullable Integer precision) {
            return with(next -> next.fields = CopyOnWriteDraft.plus(
                    requireNonNullElse(next.fields, List.of()),
                    new FieldSpec(column, type, format, length, precision)));
        }

        /** Returns one row of nulls when the result set is empty. */
        public OfCall keepEmpty() {
            return with(next -> next.keepEmpty = true);
        }

        /** Returns one row for each element of a returned array. */
        public OfCall unnest() {
            return with(next -> next.unnest = true);
        }

        /** Puts the OUT values in one final row, instead of on each result row. */
        public OfCall outValuesLast() {
            return with(next -> next.outValuesLast = true);
        }

        @Override
        StepSpec spec() {
            return draft.spec();
        }
    }

    /**
     * Runs a statement, and adds the columns of each returned row to the input row, as a call does with a result set.
     */
    public static final class OfSelect extends Step {
        private final String sql;
        private final CallDraft results;

        private OfSelect(CommonSettings head, String sql, CallDraft results) {
            super(head);
            this.sql = sql;
            this.results = results;
        }

        private OfSelect withResultSetting(UnaryOperator<OfCall> change) {
            return new OfSelect(commonSettings(), sql, change.apply(new OfCall(commonSettings(), results)).draft);
        }

        @Override
        public OfSelect named(String newName) {
            return with(commonSettings().named(newName));
        }

        @Override
        public OfSelect when(String condition) {
            return with(commonSettings().when(condition));
        }

        @Override
        public OfSelect failIf(String condition) {
            return with(commonSettings().failIf(condition));
        }

        @Override
        OfSelect with(CommonSettings other) {
            return new OfSelect(other, sql, results);
        }

        /** Returns one row for each input row, with the statement's rows as a list in this field. */
        public OfSelect nest(String field) {
            return withResultSetting(call -> call.nest(field));
        }

        /** Works like {@link OfCall#fields}. */
        public OfSelect fields(String... columns) {
            return withResultSetting(call -> call.fields(columns));
        }

        /** Works like {@link OfCall#field(String)}. */
        public OfSelect field(String column) {
            return withResultSetting(call -> call.field(column));
        }

        /** Works like {@link OfCall#field(String, String, String, Integer, Integer)}. */
        public OfSelect field(
                String column,
                @Nullable String type,
                @Nullable String format,
                @Nullable Integer length,
                @Nullable Integer precision) {
            return withResultSetting(call -> call.field(column, type, format, length, precision));
        }

        /** Returns one row of nulls when the statement returns no rows. */
        public OfSelect keepEmpty() {
            return withResultSetting(OfCall::keepEmpty);
        }

        /**
         * Drops an input row for which the statement finds nothing, so that the row has no output. This is the default
         * for a job's last step.
         */
        public OfSelect dropIfEmpty() {
            return withResultSetting(call -> call.with(next -> next.failsIfEmpty = false));
        }

        /**
         * Fails an input row for which the statement finds nothing, with SQLSTATE 02000. This is the default when
         * another step follows.
         */
        public OfSelect failIfEmpty() {
            return withResultSetting(call -> call.with(next -> next.failsIfEmpty = true));
        }

        @Override
        StepSpec spec() {
            return new SelectSpec(sql, results.spec().results(), results.failsIfEmpty);
        }
    }

    /** Runs SQL, and adds the counts {@code inserted}, {@code updated}, {@code deleted} and {@code read} to the row. */
    public static final class OfScript extends Step {
        private final ScriptSpec spec;

        private OfScript(CommonSettings head, ScriptSpec spec) {
            super(head);
            this.spec = spec;
        }

        @Override
        public OfScript named(String newName) {
            return with(commonSettings().named(newName));
        }

        @Override
        public OfScript when(String condition) {
            return with(commonSettings().when(condition));
        }

        @Override
        public OfScript failIf(String condition) {
            return with(commonSettings().failIf(condition));
        }

        @Override
        OfScript with(CommonSettings other) {
            return new OfScript(other, spec);
        }

        /**
         * Treats the field of {@link Step#scriptIn} as the path of a script file.
         *
         * @param start the folder against which relative paths are resolved
         * @param allowed the folder that every path must stay inside
         */
        public OfScript fromFiles(Path start, Path allowed) {
            JobErrors.require(
                    spec.field() != null,
                    "Scripts from files need ",
                    Setting.SQL_FIELD,
                    ", the field that names each row's file.");
            return new OfScript(
                    commonSettings(),
                    new ScriptSpec(
                            null,
                            spec.field(),
                            new ScriptSpec.ScriptFolders(start, allowed),
                            spec.sendsWholeScript(),
                            spec.counts()));
        }

        /** Sends the script as a whole, instead of one statement at a time. */
        public OfScript single() {
            return new OfScript(
                    commonSettings(), new ScriptSpec(spec.sql(), spec.field(), spec.files(), true, spec.counts()));
        }

        /**
         * Selects the counts to add to the row. Write each as {@code COUNT}, or as {@code COUNT=FIELD} to rename it.
         */
        public OfScript counts(String... counts) {
            return new OfScript(
                    commonSettings(),
                    new ScriptSpec(
                            spec.sql(),
                            spec.field(),
                            spec.files(),
                            spec.sendsWholeScript(),
                            ScriptSpec.parseCounts(List.of(counts))));
        }

        @Override
        StepSpec spec() {
            return spec;
        }
    }

    /**
     * Picks, renames, adds and converts fields. The operations apply in the order in which this class declares them,
     * regardless of the order in which they are called.
     */
    public static final class OfFields extends Step {
        private final FieldsSpec spec;

        private OfFields(CommonSettings head, FieldsSpec spec) {
            super(head);
            this.spec = spec;
        }

        @Override
        public OfFields named(String newName) {
            return with(commonSettings().named(newName));
        }

        @Override
        public OfFields when(String condition) {
            return with(commonSettings().when(condition));
        }

        @Override
        public OfFields failIf(String condition) {
            return with(commonSettings().failIf(condition));
        }

        @Override
        OfFields with(CommonSettings other) {
            return new OfFields(other, spec);
        }

        /** Names the first fields by their position, and drops the others. */
        public OfFields names(String... fields) {
            return new OfFields(
                    commonSettings(),
                    new FieldsSpec(
                            List.of(fields), spec.keep(), spec.drop(), spec.rename(), spec.add(), spec.convert()));
        }

        /** Keeps a field. Once any field is kept, only the kept fields remain, in the order in which they were kept. */
        public OfFields keep(String field, String as) {
            return new OfFields(
                    commonSettings(),
                    new FieldsSpec(
                            spec.names(),
                            CopyOnWriteDraft.plus(spec.keep(), new FieldsSpec.KeptField(field, as)),
                            spec.drop(),
                            spec.rename(),
                            spec.add(),
                            spec.convert()));
        }

        public OfFields drop(String field) {
            return new OfFields(
                    commonSettings(),
                    new FieldsSpec(
                            spec.names(),
                            spec.keep(),
                            CopyOnWriteDraft.plus(spec.drop(), field),
                            spec.rename(),
                            spec.add(),
                            spec.convert()));
        }

        public OfFields rename(String field, String to) {
            return new OfFields(
                    commonSettings(),
                    new FieldsSpec(
                            spec.names(),
                            spec.keep(),
                            spec.drop(),
                            CopyOnWriteDraft.plus(spec.rename(), field, to),
                            spec.add(),
                            spec.convert()));
        }

        public OfFields add(String field, @Nullable Object value) {
            return new OfFields(
                    commonSettings(),
                    new FieldsSpec(
                            spec.names(),
                            spec.keep(),
                            spec.drop(),
                            spec.rename(),
                            CopyOnWriteDraft.toRowValues(CopyOnWriteDraft.plusNullableValue(spec.add(), field, value)),
                            spec.convert()));
        }

        /**
         * Converts a field.
         *
         * @param how the keys of a conversion in a job file, such as trim, type and format
         */
        public OfFields convert(String field, Map<String, String> how) {
            how.keySet()
                    .forEach(key -> JobErrors.require(
                            Setting.CONVERT_KEYS.contains(key), "A conversion has no key " + Words.quoted(key) + "."));
            return new OfFields(
                    commonSettings(),
                    new FieldsSpec(
                            spec.names(),
                            spec.keep(),
                            spec.drop(),
                            spec.rename(),
                            spec.add(),
                            CopyOnWriteDraft.plus(spec.convert(), CopyOnWriteDraft.plus(how, "name", field))));
        }

        @Override
        StepSpec spec() {
            return spec;
        }
    }

    private static final class OfWrittenCall extends Step {
        private final ExecuteSpec spec;

        private OfWrittenCall(CommonSettings head, ExecuteSpec spec) {
            super(head);
            this.spec = spec;
        }

        @Override
        public Step named(String newName) {
            return with(commonSettings().named(newName));
        }

        @Override
        public Step when(String condition) {
            return with(commonSettings().when(condition));
        }

        @Override
        public Step failIf(String condition) {
            return with(commonSettings().failIf(condition));
        }

        @Override
        Step with(CommonSettings other) {
            return new OfWrittenCall(other, spec);
        }

        @Override
        StepSpec spec() {
            return spec;
        }
    }
}
