package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNull;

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

    private CallStep(Signs signs, Caller caller, Arguments arguments, Layout layout, Assembler assembler) {
        this.signs = signs;
        this.caller = caller;
        this.arguments = arguments;
        this.layout = layout;
        this.assembler = assembler;
    }

    /** Finds the routine and matches it to the input, or refuses. Runs nothing. */
    public static CallStep plan(CallSpec spec, List<Field> input, Dialect dialect, Link link, Consumer<String> notes)
            throws SQLException {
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
        Arguments arguments = new Arguments(match.bindings(), input, dialect.literals());
        List<Field> columns = listed != null
                        && listed.stream().noneMatch(field -> field.type().kind() == Kind.ANY)
                ? listed
                : List.of();
        Caller caller = dialect.caller(link, new Invocation(match.routine(), match.sent(), signs, columns));
        match.notes().forEach(notes);
        return new CallStep(signs, caller, arguments, output.layout, new Assembler(output, notes));
    }

    private static List<Field> typed(List<FieldSpec> specs, Finder finder) throws SQLException {
        List<Field> fields = new ArrayList<>();
        for (FieldSpec spec : specs) {
            Type type = spec.type() == null ? Type.ANY : finder.type(spec.type());
            fields.add(new Field(spec.name(), type, spec.format(), null));
        }
        return fields;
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
    public void run(List<Input> batch, Allowance allowance, Outcomes outcomes) throws SQLException {
        List<Input> rows = new ArrayList<>(batch.size());
        List<@Nullable Object[]> calls = new ArrayList<>(batch.size());
        long tolerated = allowance.failures();
        for (int i = 0; i < batch.size() && tolerated >= 0; i++) {
            Input row = batch.get(i);
            try {
                if (row.fault() == null) {
                    calls.add(arguments.of(row.values()));
                }
            } catch (BadValue e) {
                row = row.failing(Failure.of(e));
            }
            tolerated -= row.fault() == null ? 0 : 1;
            rows.add(row);
        }
        try (assembler) {
            Merge merge = new Merge(rows, outcomes);
            if (batch.size() == 1 && calls.size() == 1) {
                caller.call(calls.get(0), merge);
            } else if (!calls.isEmpty()) {
                caller.callAll(
                        calls, new Allowance(Math.max(0, tolerated), allowance.millis(), allowance.isolate()), merge);
            }
            merge.end();
        }
    }

    /** Reports the calls' outcomes, and in their places those of the rows that failed without a call. */
    private final class Merge implements Results {
        private final List<Input> rows;
        private final Outcomes outcomes;
        private int next;
        private boolean lastCallFailed;
        private long @Nullable [] called;

        Merge(List<Input> rows, Outcomes outcomes) {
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
            reportUncalled();
            outcomes.done(assembler.finish(rows.get(next++).values(), returned, outValues, outcomes), updateCount);
            lastCallFailed = false;
        }

        @Override
        public void failed(Failure failure) {
            reportUncalled();
            assembler.close();
            next++;
            outcomes.failed(failure);
            lastCallFailed = true;
        }

        @Override
        public void notice(int call, String text) {
            if (called == null) {
                called = rows.stream()
                        .filter(row -> row.fault() == null)
                        .mapToLong(Input::number)
                        .toArray();
            }
            outcomes.notice(call < 0 ? 0 : called[call], text);
        }

        /** Whatever made the calls stop is blamed on the last row reported, so no other row may follow that one. */
        void end() {
            if (next == 0
                    || (!lastCallFailed
                            && rows.subList(next, rows.size()).stream().allMatch(row -> row.fault() != null))) {
                reportUncalled();
            }
        }

        private void reportUncalled() {
            for (; next < rows.size() && rows.get(next).fault() != null; next++) {
                outcomes.failed(requireNonNull(rows.get(next).fault()));
            }
        }
    }
}
