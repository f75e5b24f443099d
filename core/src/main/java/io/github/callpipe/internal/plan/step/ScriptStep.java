package io.github.callpipe.internal.plan.step;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.LoopNotPossibleException;
import io.github.callpipe.internal.plan.loop.RowTrace;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.BatchOutcomeMerger;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.ScriptCounts;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.sql.SqlVerb;
import io.github.callpipe.internal.value.BadValueException;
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
final class ScriptStep implements ChainableStep {
    /** A longer script from a file runs alone, because a batch is sized by its rows, which hold only the file names. */
    private static final int MAX_BATCHED_FILE_LENGTH = 4096;

    /** A row's script, or the reason why the row has none. */
    private record ScriptOrFault(
            @Nullable ParsedScript script, @Nullable Failure fault) {}

    private final ScriptRunner runner;
    private final ScriptSource source;
    private final StepInputs stepInputs;
    private final List<Field> fields;
    private final List<String> counts;
    private final boolean countsReads;
    private final @Nullable ParsedScript sampleScript;
    private final RoutineHints routineHints;
    private List<Routine> routines = List.of();

    /**
     * A script is built in advance only if the row itself contains it. Any other script could be far larger than its
     * row.
     */
    private boolean preparesAhead;

    /** This holds the scripts of rows whose hints were requested and that have not run yet. */
    private final IdentityHashMap<WorkRow, ScriptOrFault> pendingScripts = new IdentityHashMap<>();

    /**
     * Creates the step.
     *
     * @param sampleScript the script with nulls for its placeholders, or null if each row has its own script
     */
    private ScriptStep(
            ScriptRunner runner,
            ScriptSource source,
            StepInputs stepInputs,
            Map<String, String> counts,
            boolean countsReads,
            @Nullable ParsedScript sampleScript)
            throws SQLException {
        List<Field> input = stepInputs.fields();
        this.stepInputs = stepInputs;
        this.runner = runner;
        this.source = source;
        this.counts = List.copyOf(counts.keySet());
        this.countsReads = countsReads;
        this.sampleScript = sampleScript;
        this.routineHints = sampleScript == null ? RoutineHints.NONE : runner.plannedHints(sampleScript);
        Set<String> taken = new HashSet<>(Field.names(input));
        this.fields = Stream.concat(
                        input.stream(),
                        counts.values().stream().map(name -> new Field(Field.claim(name, taken), Type.BIGINT)))
                .toList();
    }

    static ChainableStep plan(ScriptSpec spec, StepInputs input, PlanContext context) throws SQLException {
        ScriptRunner runner = new ScriptRunner(context);
        if (spec.sql() == null) {
            ScriptStep step = new ScriptStep(
                    runner,
                    ScriptSource.fromField(spec, input.fields(), runner.scripts.syntax()),
                    input,
                    spec.counts(),
                    !spec.sendsWholeScript(),
                    null);
            step.preparesAhead = spec.files() == null;
            return step;
        }
        BoundScript source = new BoundScript(
                parseOrRefuse(spec.sql(), spec.sendsWholeScript(), runner),
                input,
                runner.scripts,
                BoundScript.StatementPurpose.SCRIPT,
                context);
        return new ScriptStep(runner, source, input, spec.counts(), !spec.sendsWholeScript(), source.sample());
    }

    static ChainableStep plan(ExecuteSpec spec, StepInputs input, PlanContext context) throws SQLException {
        ScriptRunner runner = new ScriptRunner(context);
        UserWrittenCallSql call = UserWrittenCallSql.of(spec.call(), runner.scripts, context.catalog());
        ParsedScript parsedScript = parseOrRefuse(call.sql(), false, runner);
        ScriptStep step = new ScriptStep(runner, row -> parsedScript, input, Map.of(), false, parsedScript);
        step.routines = call.routines();
        return step;
    }

    static ParsedScript parseOrRefuse(String sql, boolean single, ScriptRunner runner) {
        try {
            return ParsedScript.parse(sql, single, runner.scripts.syntax(), "");
        } catch (BadValueException e) {
            throw JobErrors.refused("The SQL cannot run: " + e.getMessage() + ".");
        }
    }

    @Override
    public OutputFields outputFields() {
        return () -> fields;
    }

    @Override
    public RoutineHints hints() {
        return routineHints;
    }

    @Override
    public boolean variesByRow() {
        return sampleScript == null;
    }

    @Override
    public RoutineHints hints(WorkRow row) throws SQLException {
        ParsedScript parsedScript = row.fault() != null
                ? null
                : (row.prepared() instanceof ScriptOrFault ahead
                                ? ahead
                                : pendingScripts.computeIfAbsent(row, this::buildScript))
                        .script();
        if (parsedScript == null) {
            return RoutineHints.NONE;
        }
        boolean isLong = !parsedScript.label().isEmpty()
                && parsedScript.sqlTexts().stream().mapToLong(String::length).sum() > MAX_BATCHED_FILE_LENGTH;
        return isLong || parsedScript.sqlTexts().isEmpty()
                ? runner.hints(parsedScript).with(RoutineHint.NOT_BATCHABLE, "the script is long or empty")
                : runner.hints(parsedScript);
    }

    @Override
    public WorkRow prepareRow(WorkRow row) {
        return preparesAhead ? row.withPrepared(buildScript(row)) : row;
    }

    private ScriptOrFault buildScript(WorkRow row) {
        try {
            return row.fault() != null
                    ? new ScriptOrFault(null, row.fault())
                    : new ScriptOrFault(source.scriptFor(row), null);
        } catch (BadValueException e) {
            return new ScriptOrFault(null, Failure.of(e));
        }
    }

    @Override
    public BatchSupport batching() {
        return sampleScript != null && sampleScript.sqlTexts().isEmpty()
                ? BatchSupport.NOT_APPLICABLE
                : runner.scripts.batching();
    }

    @Override
    public List<Routine> routines() {
        return routines;
    }

    @Override
    public void validateOnServer() {
        if (sampleScript != null) {
            runner.validateOnServer(sampleScript);
        }
    }

    @Override
    public void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener)
            throws SQLException {
        List<ParsedScript> scripts = new ArrayList<>(batch.size());
        BatchOutcomeMerger rows = new BatchOutcomeMerger(batch, limits, rowOutcomeListener, row -> {
            ScriptOrFault own = row.prepared() instanceof ScriptOrFault ahead
                    ? ahead
                    : requireNonNullElseGet(pendingScripts.get(row), () -> buildScript(row));
            if (own.script() != null) {
                scripts.add(own.script());
            }
            return own.fault();
        });
        pendingScripts.clear();
        if (!limits.usesLoop(batch.size()) && scripts.size() == 1) {
            ScriptRunner.ScriptResult scriptResult = runner.run(scripts.get(0), text -> rows.notice(0, text));
            reportDone(rows.succeeded(), scriptResult, rowOutcomeListener);
        } else if (scripts.stream().anyMatch(ParsedScript::hasBoundValues)) {
            throw BadValueException.of("a value is too long to share a round trip");
        } else if (!scripts.isEmpty()) {
            runner.sender
                    .get()
                    .runAll(
                            scripts.stream().map(ParsedScript::sqlTexts).toList(),
                            rows.limits(),
                            new UpdateCountCollector(scripts, rows, rowOutcomeListener));
        }
        rows.end();
    }

    @Override
    public List<FieldOrigin> origins() {
        return Stream.concat(
                        stepInputs.origins().stream(),
                        counts.stream()
                                .map(count -> new FieldOrigin.ServerResult(
                                        this, ScriptSpec.COUNTS.indexOf(count), -1, Type.BIGINT)))
                .toList();
    }

    @Override
    public @Nullable Object[] outputWhenSkipped(WorkRow row) {
        return Arrays.copyOf(row.values(), fields.size());
    }

    @Override
    public List<LoopNode> toLoopNodes(LoopBuilder loop) {
        if (sampleScript == null) {
            throw new LoopNotPossibleException("each row has a script of its own");
        }
        LoopBuilder.OperandFactory operandFactory = loop.addAction(this, stepInputs);
        return runner.toLoopNodes(
                sampleScript,
                routineHints,
                loop,
                operandFactory,
                source instanceof BoundScript bound
                        ? i -> bound.toLoopOperands(i, operandFactory)
                        : sampleScript::plainOperands,
                sqlVerb -> countsReads || sqlVerb != SqlVerb.SELECT);
    }

    @Override
    public void replay(WorkRow row, RowTrace rowTrace, RowOutcomeListener rowOutcomeListener) {
        rowTrace.beginAction(this, row);
        reportDone(row, ScriptRunner.replay(requireNonNull(sampleScript), rowTrace, this), rowOutcomeListener);
    }

    private void reportDone(
            WorkRow row, ScriptRunner.ScriptResult scriptResult, RowOutcomeListener rowOutcomeListener) {
        ScriptCounts all = scriptResult.counts();
        ScriptCounts counted = countsReads ? all : new ScriptCounts(all.inserted(), all.updated(), all.deleted(), 0);
        @Nullable Object[] output = outputWhenSkipped(row);
        for (int i = 0; i < counts.size(); i++) {
            output[output.length - counts.size() + i] = counted.get(counts.get(i));
        }
        rowOutcomeListener.output(output);
        rowOutcomeListener.counted(counted);
        rowOutcomeListener.done(false, scriptResult.lastUpdateCount());
    }

    /** Collects the update counts of a batch's statements. */
    private final class UpdateCountCollector implements CallResultHandler {
        private final List<ParsedScript> scripts;
        private final BatchOutcomeMerger rows;
        private final RowOutcomeListener rowOutcomeListener;
        private ScriptRunner.ScriptResult scriptResult = ScriptRunner.ScriptResult.NOTHING;
        private int script;
        private int statement;

        UpdateCountCollector(
                List<ParsedScript> scripts, BatchOutcomeMerger rows, RowOutcomeListener rowOutcomeListener) {
            this.scripts = scripts;
            this.rows = rows;
            this.rowOutcomeListener = rowOutcomeListener;
        }

        @Override
        public void beginResultSet(List<Field> columns) {}

        @Override
        public void row(@Nullable Object[] values) {
            count((Long) requireNonNull(values[0]));
        }

        private void count(long rows) {
            scriptResult = scriptResult.plus(scripts.get(script).commands().get(statement++), rows);
        }

        @Override
        public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {
            count(updateCount);
            ScriptStep.this.reportDone(rows.succeeded(), scriptResult, rowOutcomeListener);
            next();
        }

        @Override
        public void failed(Failure failure) {
            rows.failed(scripts.get(script).withLocation(failure, statement));
            next();
        }

        @Override
        public void failedOutsideStatement(Failure failure) {
            rows.failed(failure);
            next();
        }

        private void next() {
            script++;
            statement = 0;
            scriptResult = ScriptRunner.ScriptResult.NOTHING;
        }

        @Override
        public void notice(int call, String text) {
            rows.notice(call, text);
        }

        @Override
        public void note(String text) {
            rowOutcomeListener.note(text);
        }
    }
}
