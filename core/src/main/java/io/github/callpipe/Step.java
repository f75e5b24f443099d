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
import io.github.callpipe.internal.job.Sequel;
import io.github.callpipe.internal.job.StepSpec;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns one row into any number of rows, by running something in the database. A step cannot be changed: each method
 * gives a new one. Its settings do what the job keys of the same names do.
 */
public abstract sealed class Step {
    /** What any step can have. */
    record Head(String name, @Nullable String runsWhen, Sequel sequel) {
        Head(String name) {
            this(name, null, Sequel.NONE);
        }

        Head named(String newName) {
            return new Head(newName, runsWhen, sequel);
        }

        Head when(String condition) {
            return new Head(name, condition, sequel);
        }

        Head failIf(String condition) {
            return then(new Sequel(sequel.say(), condition, sequel.failMessage(), sequel.keepIf()));
        }

        Head then(Sequel other) {
            return new Head(name, runsWhen, other);
        }
    }

    private final Head head;

    private Step(Head head) {
        this.head = head;
    }

    /** @param routine {@code name}, {@code schema.name}, or {@code name(integer, text)} to choose an overload */
    public static OfCall call(String routine) {
        return new OfCall(new Head(routine.replaceFirst("(?s)\\(.*", "").strip()), new CallDraft(routine));
    }

    /** One statement that gives rows, such as a SELECT or an INSERT with RETURNING, with {@code :field} bound as a value. */
    public static OfSelect select(String sql) {
        return new OfSelect(new Head("select"), sql, new CallDraft(""));
    }

    /** One script for all rows, with {@code :field} bound as a value. */
    public static OfScript script(String sql) {
        return new OfScript(
                new Head("script"), new ScriptSpec(sql, null, null, false, ScriptSpec.counts(ScriptSpec.COUNTS)));
    }

    /** Each row's own script, which this field holds. */
    public static OfScript scriptIn(String field) {
        return new OfScript(
                new Head("script"), new ScriptSpec(null, field, null, false, ScriptSpec.counts(ScriptSpec.COUNTS)));
    }

    /** A written-out call without its keyword, such as {@code staging.load('orders')}. It is the same for each row. */
    public static Step execute(String call) {
        return new OfWrittenCall(new Head(call.replaceFirst("(?s)\\(.*", "").strip()), new ExecuteSpec(call));
    }

    /** A job file's {@code fields} step: it picks, renames, adds and converts fields, and needs no database. */
    public static OfFields reshape() {
        return new OfFields(
                new Head("fields"), new FieldsSpec(List.of(), List.of(), List.of(), Map.of(), Map.of(), List.of()));
    }

    /** What messages call the step. Without one, it has the name of its routine or its kind. */
    public abstract Step named(String newName);

    /**
     * Runs the step only if the database finds this true. Otherwise the row goes on with nulls for the step's results.
     * A step that reshapes has none, and takes no such condition.
     *
     * @param condition SQL with {@code :field} bound as a value, such as {@code :qty > 0}
     */
    public abstract Step when(String condition);

    /** Fails and undoes the input row, with SQLSTATE 45Z01, if this is true for an output row of the step. */
    public abstract Step failIf(String condition);

    /** The words of a {@link #failIf} failure. {@code {field}} stands for a value of the row, and {@code {*}} for all. */
    public final Step failMessage(String text) {
        Sequel sequel = head.sequel();
        return with(head.then(new Sequel(sequel.say(), sequel.failIf(), text, sequel.keepIf())));
    }

    /** Lets only those output rows of the step go on for which this is true. The work that gave the others stays. */
    public final Step keepIf(String condition) {
        Sequel sequel = head.sequel();
        return with(head.then(new Sequel(sequel.say(), sequel.failIf(), sequel.failMessage(), condition)));
    }

    /** Gives the run's listener a notice for each output row of the step, with values as in {@link #failMessage}. */
    public final Step say(String text) {
        Sequel sequel = head.sequel();
        return with(head.then(new Sequel(text, sequel.failIf(), sequel.failMessage(), sequel.keepIf())));
    }

    abstract Step with(Head other);

    Head head() {
        return head;
    }

    /** @param taken the names of the steps before it */
    JobSpec.Named spec(Set<String> taken) {
        return new JobSpec.Named(
                Field.claim(head.name(), taken),
                spec(),
                head.runsWhen(),
                head.sequel().checked());
    }

    abstract StepSpec spec();

    /** Calls a routine. Its parameters take the fields of their names, and its results are added to the row. */
    public static final class OfCall extends Step {
        private final CallDraft draft;

        private OfCall(Head head, CallDraft draft) {
            super(head);
            this.draft = draft;
        }

        private OfCall with(Consumer<CallDraft> change) {
            CallDraft next = draft.copy();
            change.accept(next);
            return new OfCall(head(), next);
        }

        @Override
        public OfCall named(String newName) {
            return with(head().named(newName));
        }

        @Override
        public OfCall when(String condition) {
            return with(head().when(condition));
        }

        @Override
        public OfCall failIf(String condition) {
            return with(head().failIf(condition));
        }

        @Override
        OfCall with(Head other) {
            return new OfCall(other, draft);
        }

        /**
         * Gives a parameter, by name or by position from 1, the value of this field.
         *
         * @param parameter with dots for an attribute of a composite, such as {@code address.zip}
         * @param field {@code *} for the whole row as JSON
         */
        public OfCall map(String parameter, String field) {
            return with(next -> next.map = Drafts.plus(next.map, parameter, field));
        }

        /** Gives a parameter, by name or by position from 1, one value for all rows. */
        public OfCall arg(String parameter, @Nullable Object value) {
            return with(next -> next.arg = Drafts.plusValue(next.arg, parameter, value));
        }

        /** Names the field for an OUT parameter's value. */
        public OfCall as(String parameter, String field) {
            return with(next -> next.as = Drafts.plus(next.as, parameter, field));
        }

        /** Gives a parameter, or an attribute of one, its default, or null if it has none. That settles a refusal for an unused field of a similar name. */
        public OfCall useDefault(String parameter) {
            return with(next -> next.defaults = Drafts.plus(next.defaults, parameter));
        }

        /** Gives parameters only what {@link #map} and {@link #arg} say. */
        public OfCall noMatch() {
            return with(next -> next.matches = false);
        }

        /**
         * Says which types the arguments have, in turn, so that the nearest overload is chosen. If the catalog lacks the
         * routine and {@link #map} gives each position a field, it is called as one of the database's built-in functions.
         *
         * @param types SQL's or Hop's names; {@code *} for the type of the argument's field
         */
        public OfCall types(String... types) {
            return with(next -> next.types = List.of(types));
        }

        /** Chooses the procedure, where a function has the same name. */
        public OfCall procedure() {
            return with(next -> next.kind = Routine.Kind.PROCEDURE);
        }

        /** Chooses the function, where a procedure has the same name. */
        public OfCall function() {
            return with(next -> next.kind = Routine.Kind.FUNCTION);
        }

        /** Declares the signature by hand: each parameter as {@code NAME:DIRECTION:TYPE}. */
        public OfCall params(String... declarations) {
            return with(next -> next.params = ParamSpec.parse(List.of(declarations)));
        }

        /** Names the field for a scalar result. The empty name drops it. */
        public OfCall result(String field) {
            return with(next -> next.result = field);
        }

        public OfCall resultType(String type) {
            return with(next -> next.resultType = type);
        }

        /** Takes the rows of this result set, from 1. */
        public OfCall resultSet(int number) {
            return with(next -> next.resultSet = number);
        }

        /** Gives one row per call, with each result set as a list in one of these fields. */
        public OfCall nest(String... fields) {
            return with(next -> next.nest = List.of(fields));
        }

        /** Lists the result columns to keep: each as {@code NAME[:TYPE[:FORMAT]]}. */
        public OfCall fields(String... columns) {
            return with(next -> next.fields = FieldSpec.parse(List.of(columns)));
        }

        /** Adds a column to that list. The empty text adds none. */
        public OfCall field(String column) {
            return with(next -> next.fields = Stream.concat(
                            requireNonNullElse(next.fields, List.<FieldSpec>of()).stream(),
                            FieldSpec.parse(List.of(column)).stream())
                    .toList());
        }

        /**
         * Adds a column to that list, by its parts.
         *
         * @param length characters of text, or digits of a number
         * @param precision decimal places
         */
        public OfCall field(
                String column,
                @Nullable String type,
                @Nullable String format,
                @Nullable Integer length,
                @Nullable Integer precision) {
            return with(next -> next.fields = Drafts.plus(
                    requireNonNullElse(next.fields, List.of()),
                    new FieldSpec(column, type, format, length, precision)));
        }

        /** An empty result set gives one row with nulls. */
        public OfCall keepEmpty() {
            return with(next -> next.keepEmpty = true);
        }

        /** A returned array gives a row for each element. */
        public OfCall unnest() {
            return with(next -> next.unnest = true);
        }

        /** OUT values go in one last row, and not on each result row. */
        public OfCall outValuesLast() {
            return with(next -> next.outValuesLast = true);
        }

        @Override
        StepSpec spec() {
            return draft.spec();
        }
    }

    /** Adds the columns of each row that a statement gives, as a call does those of a result set. */
    public static final class OfSelect extends Step {
        private final String sql;
        private final CallDraft results;

        private OfSelect(Head head, String sql, CallDraft results) {
            super(head);
            this.sql = sql;
            this.results = results;
        }

        private OfSelect like(UnaryOperator<OfCall> change) {
            return new OfSelect(head(), sql, change.apply(new OfCall(head(), results)).draft);
        }

        @Override
        public OfSelect named(String newName) {
            return with(head().named(newName));
        }

        @Override
        public OfSelect when(String condition) {
            return with(head().when(condition));
        }

        @Override
        public OfSelect failIf(String condition) {
            return with(head().failIf(condition));
        }

        @Override
        OfSelect with(Head other) {
            return new OfSelect(other, sql, results);
        }

        /** Gives one row for each input row, with the statement's rows as a list in this field. */
        public OfSelect nest(String field) {
            return like(call -> call.nest(field));
        }

        /** As {@link OfCall#fields}. */
        public OfSelect fields(String... columns) {
            return like(call -> call.fields(columns));
        }

        /** As {@link OfCall#field(String)}. */
        public OfSelect field(String column) {
            return like(call -> call.field(column));
        }

        /** As {@link OfCall#field(String, String, String, Integer, Integer)}. */
        public OfSelect field(
                String column,
                @Nullable String type,
                @Nullable String format,
                @Nullable Integer length,
                @Nullable Integer precision) {
            return like(call -> call.field(column, type, format, length, precision));
        }

        /** A statement without rows gives one row with nulls. */
        public OfSelect keepEmpty() {
            return like(OfCall::keepEmpty);
        }

        /** A row for which the statement finds nothing ends here, with no output. That is the default for a job's last step. */
        public OfSelect dropIfEmpty() {
            return like(call -> call.with(next -> next.failsIfEmpty = false));
        }

        /** A row for which the statement finds nothing fails, with SQLSTATE 02000. That is the default where a step follows. */
        public OfSelect failIfEmpty() {
            return like(call -> call.with(next -> next.failsIfEmpty = true));
        }

        @Override
        StepSpec spec() {
            return new SelectSpec(sql, results.spec().results(), results.failsIfEmpty);
        }
    }

    /** Runs SQL, and adds the counts {@code inserted}, {@code updated}, {@code deleted} and {@code read} to the row. */
    public static final class OfScript extends Step {
        private final ScriptSpec spec;

        private OfScript(Head head, ScriptSpec spec) {
            super(head);
            this.spec = spec;
        }

        @Override
        public OfScript named(String newName) {
            return with(head().named(newName));
        }

        @Override
        public OfScript when(String condition) {
            return with(head().when(condition));
        }

        @Override
        public OfScript failIf(String condition) {
            return with(head().failIf(condition));
        }

        @Override
        OfScript with(Head other) {
            return new OfScript(other, spec);
        }

        /**
         * The field of {@link Step#scriptIn} holds the path of the script's file.
         *
         * @param start where a relative path starts
         * @param allowed no path may lead out of this folder
         */
        public OfScript fromFiles(Path start, Path allowed) {
            Problem.require(
                    spec.field() != null,
                    "Scripts from files need ",
                    Setting.SQL_FIELD,
                    ", the field that names each row's file.");
            return new OfScript(
                    head(),
                    new ScriptSpec(
                            null, spec.field(), new ScriptSpec.Folders(start, allowed), spec.single(), spec.counts()));
        }

        /** Sends a script whole, and not a statement at a time. */
        public OfScript single() {
            return new OfScript(head(), new ScriptSpec(spec.sql(), spec.field(), spec.files(), true, spec.counts()));
        }

        /** Picks the counts: each as {@code COUNT}, or as {@code COUNT=FIELD} to rename it. */
        public OfScript counts(String... counts) {
            return new OfScript(
                    head(),
                    new ScriptSpec(
                            spec.sql(), spec.field(), spec.files(), spec.single(), ScriptSpec.counts(List.of(counts))));
        }

        @Override
        StepSpec spec() {
            return spec;
        }
    }

    /** Its parts apply in the order in which they stand here, whatever the order of the calls. */
    public static final class OfFields extends Step {
        private final FieldsSpec spec;

        private OfFields(Head head, FieldsSpec spec) {
            super(head);
            this.spec = spec;
        }

        @Override
        public OfFields named(String newName) {
            return with(head().named(newName));
        }

        @Override
        public OfFields when(String condition) {
            return with(head().when(condition));
        }

        @Override
        public OfFields failIf(String condition) {
            return with(head().failIf(condition));
        }

        @Override
        OfFields with(Head other) {
            return new OfFields(other, spec);
        }

        /** Names the first fields by their position, and drops the others. */
        public OfFields names(String... fields) {
            return new OfFields(
                    head(),
                    new FieldsSpec(
                            List.of(fields), spec.keep(), spec.drop(), spec.rename(), spec.add(), spec.convert()));
        }

        /** Once any is kept, only those that are kept stay, in that order. */
        public OfFields keep(String field, String as) {
            return new OfFields(
                    head(),
                    new FieldsSpec(
                            spec.names(),
                            Drafts.plus(spec.keep(), new FieldsSpec.Kept(field, as)),
                            spec.drop(),
                            spec.rename(),
                            spec.add(),
                            spec.convert()));
        }

        public OfFields drop(String field) {
            return new OfFields(
                    head(),
                    new FieldsSpec(
                            spec.names(),
                            spec.keep(),
                            Drafts.plus(spec.drop(), field),
                            spec.rename(),
                            spec.add(),
                            spec.convert()));
        }

        public OfFields rename(String field, String to) {
            return new OfFields(
                    head(),
                    new FieldsSpec(
                            spec.names(),
                            spec.keep(),
                            spec.drop(),
                            Drafts.plus(spec.rename(), field, to),
                            spec.add(),
                            spec.convert()));
        }

        public OfFields add(String field, @Nullable Object value) {
            return new OfFields(
                    head(),
                    new FieldsSpec(
                            spec.names(),
                            spec.keep(),
                            spec.drop(),
                            spec.rename(),
                            Drafts.values(Drafts.plusValue(spec.add(), field, value)),
                            spec.convert()));
        }

        /** @param how the keys of a conversion in a job file, such as trim, type and format */
        public OfFields convert(String field, Map<String, String> how) {
            how.keySet()
                    .forEach(key -> Problem.require(
                            Setting.CONVERT_KEYS.contains(key), "A conversion has no key " + Words.quoted(key) + "."));
            return new OfFields(
                    head(),
                    new FieldsSpec(
                            spec.names(),
                            spec.keep(),
                            spec.drop(),
                            spec.rename(),
                            spec.add(),
                            Drafts.plus(spec.convert(), Drafts.plus(how, "name", field))));
        }

        @Override
        StepSpec spec() {
            return spec;
        }
    }

    private static final class OfWrittenCall extends Step {
        private final ExecuteSpec spec;

        private OfWrittenCall(Head head, ExecuteSpec spec) {
            super(head);
            this.spec = spec;
        }

        @Override
        public Step named(String newName) {
            return with(head().named(newName));
        }

        @Override
        public Step when(String condition) {
            return with(head().when(condition));
        }

        @Override
        public Step failIf(String condition) {
            return with(head().failIf(condition));
        }

        @Override
        Step with(Head other) {
            return new OfWrittenCall(other, spec);
        }

        @Override
        StepSpec spec() {
            return spec;
        }
    }
}
