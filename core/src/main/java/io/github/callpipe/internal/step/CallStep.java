package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Catalog;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.plan.Match;
import io.github.callpipe.internal.plan.Overloads;
import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.value.BadValue;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.Kind;
import io.github.callpipe.internal.value.Type;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The step that calls a routine. */
public final class CallStep implements Step {
    private final Signs signs;
    private final Caller caller;
    private final Arguments arguments;
    private final Layout layout;
    private final Assembler assembler;

    private final Routine routine;

    private CallStep(
            Routine routine, Signs signs, Caller caller, Arguments arguments, Layout layout, Assembler assembler) {
        this.routine = routine;
        this.signs = signs;
        this.caller = caller;
        this.arguments = arguments;
        this.layout = layout;
        this.assembler = assembler;
    }

    /** Finds the routine and matches it to the input, or refuses. Runs nothing. */
    static CallStep plan(CallSpec spec, List<Field> input, Setting setting) throws SQLException {
        Dialect dialect = setting.dialect();
        Link link = setting.link();
        Consumer<String> notes = setting.notes();
        Catalog catalog = dialect.catalog(link);
        Finder finder = new Finder(catalog);
        List<Routine> candidates = spec.params() == null
                ? finder.routines(spec.routine(), spec.kind())
                : List.of(finder.declared(spec, spec.params()));
        Match match = Overloads.choose(candidates, spec, Field.names(input));
        Signs signs = catalog.signs(match.routine());
        ResultSpec results = spec.results();
        Type resultType = results.type() == null ? null : finder.type(results.type());
        List<Field> listed = results.fields() == null ? null : typed(results.fields(), finder);
        OutputPlan output = new OutputPlan(match, input, signs, results, resultType, listed, dialect.literals());
        Arguments arguments = new Arguments(match.bindings(), input, dialect.literals(), setting.spelling());
        List<Field> columns = listed != null
                        && listed.stream().noneMatch(field -> field.type().kind() == Kind.ANY)
                ? listed
                : List.of();
        Caller caller = dialect.caller(link, new Invocation(match.routine(), match.sent(), signs, columns));
        match.notes().forEach(notes);
        caller.notes().forEach(notes);
        return new CallStep(match.routine(), signs, caller, arguments, output.layout, new Assembler(output, notes));
    }

    private static List<Field> typed(List<FieldSpec> specs, Finder finder) throws SQLException {
        List<Field> fields = new ArrayList<>();
        for (FieldSpec spec : specs) {
            Type type = spec.type() == null ? Type.ANY : finder.type(spec.type());
            fields.add(new Field(spec.name(), sized(type, spec), spec.format(), null));
        }
        return fields;
    }

    private static Type sized(Type type, FieldSpec spec) {
        if (spec.length() == null && spec.precision() == null) {
            return type;
        }
        if (!type.kind().isNumber() && type.kind() != Kind.TEXT && type.kind() != Kind.BINARY) {
            throw Problem.refused("Field " + spec.name()
                    + " has a length or a precision, which needs a text, binary or number type.");
        }
        // An integer's size is its bits; with a number of digits it is a decimal without places.
        Type base = type.kind() == Kind.INTEGER
                ? Type.of(Kind.DECIMAL, type.name())
                        .named(type.name(), type.sql())
                        .sized(Type.OPEN, 0)
                : type;
        return base.sized(
                requireNonNullElse(spec.length(), base.size()), requireNonNullElse(spec.precision(), base.scale()));
    }

    @Override
    public List<Routine> routines() {
        return List.of(routine);
    }

    @Override
    public Shape shape() {
        return layout;
    }

    @Override
    public Signs signs() {
        return signs;
    }

    @Override
    public Batching batching() {
        return caller.batching();
    }

    @Override
    public Input ready(Input row) {
        try {
            return row.readied(arguments.of(row));
        } catch (BadValue e) {
            return row.readied(Failure.of(e));
        }
    }

    @Override
    public void run(List<Input> batch, Allowance allowance, Outcomes outcomes) throws SQLException {
        List<@Nullable Object[]> calls = new ArrayList<>(batch.size());
        Interleaving rows = new Interleaving(batch, allowance, outcomes, row -> {
            Object made = (row.ready() != null ? row : ready(row)).ready();
            if (made instanceof Object[] call) {
                calls.add(call);
                return null;
            }
            return (Failure) made;
        });
        try (assembler) {
            if (batch.size() == 1 && calls.size() == 1) {
                caller.call(calls.get(0), new Assembling(rows, outcomes));
            } else if (!calls.isEmpty()) {
                caller.callAll(calls, rows.allowance(), new Assembling(rows, outcomes));
            }
            rows.end();
        }
    }

    /** Makes output rows of what the calls give. */
    private final class Assembling implements Results {
        private final Interleaving rows;
        private final Outcomes outcomes;

        Assembling(Interleaving rows, Outcomes outcomes) {
            this.rows = rows;
            this.outcomes = outcomes;
        }

        @Override
        public void set(List<Field> columns) {
            assembler.set(columns);
        }

        @Override
        public void row(@Nullable Object[] values) {
            assembler.row(values);
        }

        @Override
        public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {
            outcomes.done(assembler.finish(rows.succeeded().values(), returned, outValues, outcomes), updateCount);
        }

        @Override
        public void failed(Failure failure) {
            assembler.close();
            rows.failed(failure);
        }

        @Override
        public void notice(int call, String text) {
            rows.notice(call, text);
        }

        @Override
        public void note(String text) {
            outcomes.note(text);
        }
    }
}
