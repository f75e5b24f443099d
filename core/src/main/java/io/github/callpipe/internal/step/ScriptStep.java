package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Obstacle;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.loop.Trace;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Interleaving;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.row.ScriptCounts;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.sql.Verb;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The step that runs SQL: each row's own script, one script with placeholders, or a written-out call. */
final class ScriptStep implements Part {
    /** A longer script from a file runs alone, because a batch is sized by its rows, which hold only the file names. */
    private static final int SHORT_FILE = 4096;

    /** A row's script, or the reason why the row has none. */
    private record Made(@Nullable Script script, @Nullable Failure fault) {}

    private final ScriptRunner runner;
    private final ScriptSource source;
    private final Inputs inputs;
    private final List<Field> fields;
    private final List<String> counts;
    private final boolean countsReads;
    private final @Nullable Script fixed;
    private final Hints hints;
    private List<Routine> routines = List.of();

    /**
     * A script is built in advance only if the row itself contains it. Any other script could be far larger than its
     * row.
     */
    private boolean readies;

    /** This holds the scripts of rows whose hints were requested and that have not run yet. */
    private final IdentityHashMap<Input, Made> made = new IdentityHashMap<>();

    /**
     * Creates the step.
     *
     * @param fixed the script with nulls for its placeholders, or null if each row has its own script
     */
    private ScriptStep(
            ScriptRunner runner,
            ScriptSource source,
            Inputs inputs,
            Map<String, String> counts,
            boolean countsReads,
            @Nullable Script fixed)
            throws SQLException {
        List<Field> input = inputs.fields();
        this.inputs = inputs;
        this.runner = runner;
        this.source = source;
        this.counts = List.copyOf(counts.keySet());
        this.countsReads = countsReads;
        this.fixed = fixed;
        this.hints = fixed == null ? Hints.NONE : runner.plannedHints(fixed);
        Set<String> taken = new HashSet<>(Field.names(input));
        this.fields = Stream.concat(
                        input.stream(),
                        counts.values().stream().map(name -> new Field(Field.claim(name, taken), Type.BIGINT)))
                .toList();
    }

    static Part plan(ScriptSpec spec, Inputs input, PlanContext context) throws SQLException {
        ScriptRunner runner = new ScriptRunner(context);
        if (spec.sql() == null) {
            ScriptStep step = new ScriptStep(
                    runner,
                    ScriptSource.fromField(spec, input.fields(), runner.scripts.syntax()),
                    input,
                    spec.counts(),
                    !spec.single(),
                    null);
            step.readies = spec.files() == null;
            return step;
        }
        BoundScript source = new BoundScript(
                parsed(spec.sql(), spec.single(), runner), input, runner.scripts, BoundScript.Use.SCRIPT, context);
        return new ScriptStep(runner, source, input, spec.counts(), !spec.single(), source.sample());
    }

    static Part plan(ExecuteSpec spec, Inputs input, PlanContext context) throws SQLException {
        ScriptRunner runner = new ScriptRunner(context);
        WrittenCall call = WrittenCall.of(spec.call(), runner.scripts, context.catalog());
        Script script = parsed(call.sql(), false, runner);
        ScriptStep step = new ScriptStep(runner, row -> script, input, Map.of(), false, script);
        step.routines = call.routines();
        return step;
    }

    static Script parsed(String sql, boolean single, ScriptRunner runner) {
        try {
            return Script.parse(sql, single, runner.scripts.syntax(), "");
        } catch (BadValue e) {
            throw Problem.refused("The SQL cannot run: " + e.getMessage() + ".");
        }
    }

    @Override
    public OutputFields shape() {
        return () -> fields;
    }

    @Override
    public Hints hints() {
        return hints;
    }

    @Override
    public boolean variesByRow() {
        return fixed == null;
    }

    @Override
    public Hints hints(Input row) throws SQLException {
        Script script = row.fault() != null
                ? null
                : (row.ready() instanceof Made ahead ? ahead : made.computeIfAbsent(row, this::make)).script();
        if (script == null) {
            return Hints.NONE;
        }
        boolean isLong = !script.place().isEmpty()
                && script.sent().stream().mapToLong(String::length).sum() > SHORT_FILE;
        return isLong || script.sent().isEmpty()
                ? runner.hints(script).with(Hint.RUNS_ALONE, "the script is long or empty")
                : runner.hints(script);
    }

    @Override
    public Input ready(Input row) {
        return readies ? row.readied(make(row)) : row;
    }

    private Made make(Input row) {
        try {
            return row.fault() != null ? new Made(null, row.fault()) : new Made(source.of(row), null);
        } catch (BadValue e) {
            return new Made(null, Failure.of(e));
        }
    }

    @Override
    public Batching batching() {
        return fixed != null && fixed.sent().isEmpty() ? Batching.POINTLESS : runner.scripts.batching();
    }

    @Override
    public List<Routine> routines() {
        return routines;
    }

    @Override
    public void prepare() {
        if (fixed != null) {
            runner.prepare(fixed);
        }
    }

    @Override
    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
        List<Script> scripts = new ArrayList<>(batch.size());
        Interleaving rows = new Interleaving(batch, limits, outcomes, row -> {
            Made own =
                    row.ready() instanceof Made ahead ? ahead : requireNonNullElseGet(made.get(row), () -> make(row));
            if (own.script() != null) {
                scripts.add(own.script());
            }
            return own.fault();
        });
        made.clear();
        if (!limits.usesLoop(batch.size()) && scripts.size() == 1) {
            ScriptRunner.Outcome outcome = runner.run(scripts.get(0), text -> rows.notice(0, text));
            done(rows.succeeded(), outcome, outcomes);
        } else if (scripts.stream().anyMatch(Script::hasBoundValues)) {
            throw BadValue.of("a value is too long to share a round trip");
        } else if (!scripts.isEmpty()) {
            runner.sender.get().runAll(
                    scripts.stream().map(Script::sent).toList(), rows.limits(), new Counter(scripts, rows, outcomes));
        }
        rows.end();
    }

    @Override
    public List<Origin> origins() {
        return Stream.concat(
                        inputs.origins().stream(),
                        counts.stream()
                                .map(count ->
                                        new Origin.Given(this, ScriptSpec.COUNTS.indexOf(count), -1, Type.BIGINT)))
                .toList();
    }

    @Override
    public @Nullable Object[] passedOver(Input row) {
        return Arrays.copyOf(row.values(), fields.size());
    }

    @Override
    public List<Node> inLoop(LoopBuilder loop) {
        if (fixed == null) {
            throw new Obstacle("each row has a script of its own");
        }
        LoopBuilder.Operands operands = loop.action(this, inputs);
        return runner.inLoop(
                fixed,
                hints,
                loop,
                operands,
                source instanceof BoundScript bound ? i -> bound.inLoop(i, operands) : fixed::plain,
                verb -> countsReads || verb != Verb.SELECT);
    }

    @Override
    public void replay(Input row, Trace trace, Outcomes outcomes) {
        trace.begin(this, row);
        done(row, ScriptRunner.replay(requireNonNull(fixed), trace, this), outcomes);
    }

    private void done(Input row, ScriptRunner.Outcome outcome, Outcomes outcomes) {
        ScriptCounts all = outcome.counts();
        ScriptCounts counted = countsReads ? all : new ScriptCounts(all.inserted(), all.updated(), all.deleted(), 0);
        @Nullable Object[] output = passedOver(row);
        for (int i = 0; i < counts.size(); i++) {
            output[output.length - counts.size() + i] = counted.get(counts.get(i));
        }
        outcomes.output(output);
        outcomes.counted(counted);
        outcomes.done(false, outcome.last());
    }

    /** Collects the update counts of a batch's statements. */
    private final class Counter implements Results {
        private final List<Script> scripts;
        private final Interleaving rows;
        private final Outcomes outcomes;
        private ScriptRunner.Outcome outcome = ScriptRunner.Outcome.NOTHING;
        private int script;
        private int statement;

        Counter(List<Script> scripts, Interleaving rows, Outcomes outcomes) {
            this.scripts = scripts;
            this.rows = rows;
            this.outcomes = outcomes;
        }

        @Override
        public void set(List<Field> columns) {}

        @Override
        public void row(@Nullable Object[] values) {
            count((Long) requireNonNull(values[0]));
        }

        private void count(long rows) {
            outcome = outcome.plus(scripts.get(script).commands().get(statement++), rows);
        }

        @Override
        public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {
            count(updateCount);
            ScriptStep.this.done(rows.succeeded(), outcome, outcomes);
            next();
        }

        @Override
        public void failed(Failure failure) {
            rows.failed(scripts.get(script).failure(failure, statement));
            next();
        }

        @Override
        public void failedAsWhole(Failure failure) {
            rows.failed(failure);
            next();
        }

        private void next() {
            script++;
            statement = 0;
            outcome = ScriptRunner.Outcome.NOTHING;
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
