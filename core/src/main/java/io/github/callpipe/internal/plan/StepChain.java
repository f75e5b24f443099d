package io.github.callpipe.internal.plan;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.ServerLoopSupport;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.LoopNotPossibleException;
import io.github.callpipe.internal.plan.loop.ServerLoop;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Combines several parts of a job into one program. A row goes through all the parts before the next row starts. */
final class StepChain implements RowProgram {
    private final RowRoute rowRoute;
    private final TransactionSupport transactions;
    private RoutineHints routineHints;
    private BatchSupport batchSupport;

    /** The loop is null if rows must run one at a time. */
    private @Nullable ServerLoop loop;

    StepChain(RowRoute rowRoute, PlanContext context) throws SQLException {
        this.rowRoute = rowRoute;
        this.transactions = context.dialect().transactions();
        this.routineHints = rowRoute.stages().stream()
                .filter(plannedStep -> plannedStep.step().variesByRow())
                .findFirst()
                .map(plannedStep -> rowRoute.hints()
                        .with(RoutineHint.OPAQUE, "in " + plannedStep.label() + ", each row has a script of its own"))
                .orElseGet(rowRoute::hints);
        ScriptSupport scriptSupport = context.connection().scripts();
        ServerLoopSupport serverLoopSupport = scriptSupport.loops();
        this.batchSupport = serverLoopSupport == null ? BatchSupport.NOT_APPLICABLE : scriptSupport.batching();
        if (serverLoopSupport != null && batchSupport.possible()) {
            try {
                LoopBuilder builder = new LoopBuilder(
                        scriptSupport, serverLoopSupport, context.dialect().literals());
                loop = builder.build(rowRoute.toLoopNodes(builder), routineHints, context.link(), context.dialect());
                checkUncertainServerCast(builder.uncertainServerCast());
            } catch (LoopNotPossibleException e) {
                loop = null;
                batchSupport = BatchSupport.impossible(String.valueOf(e.getMessage()));
            }
        }
    }

    /**
     * Callpipe verifies such a value only afterwards, and runs the row again if the server interpreted the value
     * differently. A loop that commits each row may therefore pass the value on only if the steps write nothing.
     */
    private void checkUncertainServerCast(@Nullable String uncertainHandover) {
        if (uncertainHandover != null && batchSupport.commitsEachRow()) {
            if (!routineHints.has(RoutineHint.READS_ONLY)) {
                throw new LoopNotPossibleException(uncertainHandover);
            }
            routineHints = routineHints.withCallpipeHint(RoutineHint.CONVERTS_RESULTS, uncertainHandover);
        }
    }

    @Override
    public OutputFields outputFields() {
        return rowRoute.outputFields();
    }

    @Override
    public RoutineHints hints() {
        return routineHints;
    }

    @Override
    public List<Routine> routines() {
        return rowRoute.stages().stream()
                .flatMap(plannedStep -> plannedStep.step().routines().stream())
                .toList();
    }

    @Override
    public boolean hasMultipleStatements() {
        return true;
    }

    @Override
    public boolean variesByRow() {
        return rowRoute.stages().stream()
                .anyMatch(plannedStep -> plannedStep.step().variesByRow());
    }

    @Override
    public BatchSupport batching() {
        return batchSupport;
    }

    @Override
    public WorkRow prepareRow(WorkRow row) {
        return loop == null ? row : loop.prepareRow(row);
    }

    @Override
    public void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener)
            throws SQLException {
        WorkRow first = batch.get(0);
        if (limits.usesLoop(batch.size())) {
            requireNonNull(loop)
                    .run(
                            batch,
                            limits,
                            rowOutcomeListener,
                            (row, rowTrace, taker) ->
                                    new RouteWalker(rowRoute, transactions, row, rowTrace, taker).run());
        } else if (first.fault() != null) {
            rowOutcomeListener.failed(first.fault());
        } else {
            // Preparing the row shows the converters the same values as they would have seen in a batch.
            new RouteWalker(rowRoute, transactions, prepareRow(first), null, rowOutcomeListener).run();
        }
    }
}
