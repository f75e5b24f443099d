package io.github.callpipe.internal.plan;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.RowBoundary;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.plan.loop.RowTrace;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.ScriptCounts;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.ChainableStep;
import io.github.callpipe.internal.plan.step.HookScript;
import io.github.callpipe.internal.plan.step.SqlCondition;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.value.BadValueException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Takes one row through a route. The results come either from the database, one statement at a time, or from the trace
 * of a server loop.
 */
final class RouteWalker {
    private static final BatchLimits ONE_ROW = BatchLimits.ofOneRow(RowBoundary.SharedTransaction.PLAIN);

    private interface PartExecution {
        boolean run() throws SQLException;
    }

    private final RowRoute rowRoute;
    private final TransactionSupport transactions;
    private final WorkRow input;
    private final @Nullable RowTrace rowTrace;
    private final RowOutcomeListener rowOutcomeListener;

    /** This spool collects the rows for the output table, and is null if the job has no such table. */
    private final @Nullable Spool outputTableRows;

    private boolean hasRunAnyPart;
    private boolean gaveResult;
    private long updateCount;

    /**
     * Creates the walker for one row.
     *
     * @param rowTrace the trace to replay, or null to run the statements on the database
     */
    RouteWalker(
            RowRoute rowRoute,
            TransactionSupport transactions,
            WorkRow input,
            @Nullable RowTrace rowTrace,
            RowOutcomeListener rowOutcomeListener) {
        this.rowRoute = rowRoute;
        this.transactions = transactions;
        this.input = input;
        this.rowTrace = rowTrace;
        this.rowOutcomeListener = rowOutcomeListener;
        this.outputTableRows = rowRoute.table() == null ? null : new Spool();
    }

    /**
     * Runs all parts for the row.
     *
     * @throws StepFailure if any part fails
     */
    void run() {
        try (outputTableRows) {
            runHook(rowRoute.before());
            runStage(0, input.withValues(input.values()));
            runHook(rowRoute.after());
            OutputTable table = rowRoute.table();
            if (table != null && outputTableRows != null && outputTableRows.size() > 0) {
                runPart("", () -> store(table, outputTableRows));
            }
        }
        if (rowTrace != null) {
            rowTrace.verifyEnd(null);
        }
        rowOutcomeListener.done(gaveResult, updateCount);
    }

    private void runHook(@Nullable HookScript hook) {
        if (hook != null) {
            runPart("", () -> {
                if (rowTrace == null) {
                    hook.run(text -> rowOutcomeListener.notice(input.number(), text));
                } else {
                    hook.replay(rowTrace);
                }
                return true;
            });
            hasRunAnyPart = true;
        }
    }

    private void runStage(int index, WorkRow row) {
        if (index == rowRoute.stages().size()) {
            emitOutputRow(row);
            return;
        }
        PlannedStep plannedStep = rowRoute.stages().get(index);
        ChainableStep step = plannedStep.step();
        if (plannedStep.when() != null && !isConditionTrue(plannedStep, plannedStep.when(), row)) {
            rowOutcomeListener.skippedStep();
            forwardIfKept(index, row.withValues(step.outputWhenSkipped(row)));
            return;
        }
        StepOutputCollector stepOutputCollector = new StepOutputCollector(isLastToRun(index));
        try (Spool rows = stepOutputCollector.rows) {
            runPart(labelOf(plannedStep), () -> {
                if (rowTrace == null) {
                    step.run(List.of(row), ONE_ROW, stepOutputCollector);
                } else {
                    step.replay(row, rowTrace, stepOutputCollector);
                }
                return true;
            });
            hasRunAnyPart |= !(step instanceof FieldsStep);
            if (plannedStep.needsRow() && rows.size() == 0) {
                Optional.ofNullable(rowTrace).ifPresent(RowTrace::markFailureReached);
                throw stepFailure(
                        labelOf(plannedStep),
                        new Failure(LoopProgram.NO_DATA_STATE, 0, "the select found no row"),
                        StepFailure.WorkDone.NONE);
            }
            if (plannedStep.failIf() != null || plannedStep.outputRules().say() != null) {
                for (@Nullable Object[] output : rows) {
                    applySayAndFailIf(
                            plannedStep, row.withValues(step.outputFields().withoutLearnedColumns(output)));
                }
            }
            for (@Nullable Object[] output : rows) {
                forwardIfKept(index, row.withValues(output));
            }
        }
    }

    private void forwardIfKept(int index, WorkRow output) {
        PlannedStep plannedStep = rowRoute.stages().get(index);
        if (plannedStep.keepIf() == null
                || isConditionTrue(
                        plannedStep,
                        plannedStep.keepIf(),
                        output.withValues(plannedStep.step().outputFields().withoutLearnedColumns(output.values())))) {
            runStage(index + 1, output);
        }
    }

    private boolean isLastToRun(int index) {
        for (int later = index + 1; later < rowRoute.stages().size(); later++) {
            if (!(rowRoute.stages().get(later).step() instanceof FieldsStep)) {
                return false;
            }
        }
        return true;
    }

    private boolean isConditionTrue(PlannedStep plannedStep, SqlCondition sqlCondition, WorkRow row) {
        return runPart(
                labelOf(plannedStep, sqlCondition), () -> sqlCondition.isTrueFor(row, rowTrace, rowOutcomeListener));
    }

    private void applySayAndFailIf(PlannedStep plannedStep, WorkRow output) {
        String say = plannedStep.outputRules().say();
        if (say != null) {
            rowOutcomeListener.notice(
                    input.number(),
                    new RowMessageTemplate(say).format(plannedStep.outputs().names(), output.values()));
        }
        SqlCondition failIf = plannedStep.failIf();
        if (failIf != null && isConditionTrue(plannedStep, failIf, output)) {
            Failure failure = failIf.failureFor(output);
            String words = plannedStep.outputRules().failMessage();
            throw words == null
                    ? stepFailure(labelOf(plannedStep, failIf), failure, StepFailure.WorkDone.NONE)
                    : stepFailure(
                            new RowMessageTemplate(words)
                                    .format(plannedStep.outputs().names(), output.values()),
                            failure.withLocation(labelOf(plannedStep, failIf)),
                            StepFailure.WorkDone.NONE);
        }
    }

    private void emitOutputRow(WorkRow output) {
        OutputTable table = rowRoute.table();
        if (table != null && outputTableRows != null) {
            if (rowTrace != null) {
                runPart("", () -> {
                    rowTrace.verifyServerValues(table.writer(), output);
                    return true;
                });
            }
            outputTableRows.add(output.values());
        }
        rowOutcomeListener.output(output.values());
    }

    private boolean store(OutputTable table, Spool rows) {
        if (rowTrace == null) {
            table.store(rows, input::number);
        } else {
            rowTrace.throwIfValueRefused(table.writer());
            rowTrace.replayCount(table.writer());
        }
        return true;
    }

    private String labelOf(PlannedStep plannedStep) {
        return rowRoute.namesStepsInMessages() ? plannedStep.label() : "";
    }

    private String labelOf(PlannedStep plannedStep, SqlCondition sqlCondition) {
        return rowRoute.namesStepsInMessages()
                ? plannedStep.label() + ", " + sqlCondition.label()
                : sqlCondition.label();
    }

    /**
     * Runs one part, and converts its errors to a {@link StepFailure}.
     *
     * @param place how messages refer to the part; may be empty
     */
    private boolean runPart(String place, PartExecution partExecution) {
        try {
            return partExecution.run();
        } catch (SQLException e) {
            throw stepFailure(place, transactions.toFailure(e), StepFailure.WorkDone.UNKNOWN);
        } catch (BadValueException e) {
            throw stepFailure(place, Failure.of(e), StepFailure.WorkDone.SOME);
        } catch (StepFailure e) {
            throw stepFailure(place, e.failure(), e.workDone());
        }
    }

    private StepFailure stepFailure(String place, Failure failure, StepFailure.WorkDone workDone) {
        return new StepFailure(
                place.isEmpty() ? failure : failure.withLocation(place),
                hasRunAnyPart ? StepFailure.WorkDone.SOME : workDone);
    }

    /** Collects what one step returns for one row. */
    private final class StepOutputCollector implements RowOutcomeListener {
        private final boolean isLast;
        private final Spool rows = new Spool();

        StepOutputCollector(boolean isLast) {
            this.isLast = isLast;
        }

        @Override
        public void output(@Nullable Object[] row) {
            rows.add(row);
        }

        @Override
        public void done(boolean gave, long count) {
            if (isLast) {
                gaveResult |= gave;
                updateCount = count;
            }
        }

        @Override
        public void counted(ScriptCounts counts) {
            rowOutcomeListener.counted(counts);
        }

        @Override
        public void failed(Failure failure) {
            throw new StepFailure(failure, StepFailure.WorkDone.NONE);
        }

        @Override
        public void notice(long row, String text) {
            rowOutcomeListener.notice(row, text);
        }
    }
}
