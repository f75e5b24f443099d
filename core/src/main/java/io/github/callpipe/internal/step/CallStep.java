package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.plan.Match;
import io.github.callpipe.internal.plan.Overloads;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.result.Assembler;
import io.github.callpipe.internal.result.Layout;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.result.OutputPlan;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The step that calls a routine. */
public final class CallStep implements RowProgram {
    private final Hints hints;
    private final Caller caller;
    private final Arguments arguments;
    private final Layout layout;
    private final Assembler assembler;

    private final Routine routine;

    private CallStep(
            Routine routine, Hints hints, Caller caller, Arguments arguments, Layout layout, Assembler assembler) {
        this.routine = routine;
        this.hints = hints;
        this.caller = caller;
        this.arguments = arguments;
        this.layout = layout;
        this.assembler = assembler;
    }

    /** Finds the routine and matches it to the input, or refuses. Runs nothing. */
    static CallStep plan(CallSpec spec, List<Field> input, PlanContext context) throws SQLException {
        Dialect dialect = context.dialect();
        Link link = context.link();
        Notes notes = context.notes();
        CatalogReader catalog = context.catalog();
        RoutineFinder finder = new RoutineFinder(catalog);
        Match match = Overloads.choose(candidates(spec, finder), spec, Field.names(input));
        Hints hints = catalog.hints(match.routine());
        ResultSpec results = spec.results();
        Type resultType = results.type() == null ? null : finder.type(results.type());
        List<Field> listed = results.fields() == null ? null : typed(results.fields(), finder);
        OutputPlan output = new OutputPlan(match, input, hints, results, resultType, listed, dialect.literals());
        Arguments arguments = new Arguments(match.bindings(), input, dialect.literals(), context.spelling());
        List<Field> columns = listed != null
                        && listed.stream().noneMatch(field -> field.type().kind() == Kind.ANY)
                ? listed
                : List.of();
        Caller caller = dialect.caller(link, new Invocation(match.routine(), match.sent(), hints, columns));
        match.notes().forEach(notes);
        caller.notes().forEach(notes::add);
        return new CallStep(match.routine(), hints, caller, arguments, output.layout, new Assembler(output, notes));
    }

    static void lookAhead(CallSpec spec, PlanContext context) throws SQLException {
        RoutineFinder finder = new RoutineFinder(context.catalog());
        for (Routine routine : candidates(spec, finder)) {
            context.catalog().hints(routine);
        }
        if (spec.results().type() != null) {
            finder.type(spec.results().type());
        }
        typed(requireNonNullElse(spec.results().fields(), List.of()), finder);
    }

    private static List<Routine> candidates(CallSpec spec, RoutineFinder finder) throws SQLException {
        return spec.params() == null
                ? finder.routines(spec.routine(), spec.kind())
                : List.of(finder.declared(spec, spec.params()));
    }

    private static List<Field> typed(List<FieldSpec> specs, RoutineFinder finder) throws SQLException {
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
    public OutputFields shape() {
        return layout;
    }

    @Override
    public Hints hints() {
        return hints;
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
    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
        List<@Nullable Object[]> calls = new ArrayList<>(batch.size());
        Interleaving rows = new Interleaving(batch, limits, outcomes, row -> {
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
                caller.callAll(calls, rows.limits(), new Assembling(rows, outcomes));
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
            outcomes.done(
                    assembler.finish(rows.succeeded().values(), returned, outValues, outcomes::output), updateCount);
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
