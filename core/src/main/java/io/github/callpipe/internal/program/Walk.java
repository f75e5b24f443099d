package io.github.callpipe.internal.program;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Boundary;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.loop.Trace;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.row.ScriptCounts;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.step.Condition;
import io.github.callpipe.internal.step.HookScript;
import io.github.callpipe.internal.step.Part;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Takes one row through a route. The results come either from the database, one statement at a time, or from the trace
 * of a server loop.
 */
final class Walk {
    private static final BatchLimits ONE_ROW = BatchLimits.ofOneRow(Boundary.Shared.PLAIN);

    private interface Work {
        boolean run() throws SQLException;
    }

    private final Route route;
    private final Transactions rules;
    private final Input input;
    private final @Nullable Trace trace;
    private final Outcomes outcomes;

    /** This spool collects the rows for the output table, and is null if the job has no such table. */
    private final @Nullable Spool stored;

    private boolean ranSome;
    private boolean gaveResult;
    private long updateCount;

    /**
     * Creates the walker for one row.
     *
     * @param trace the trace to replay, or null to run the statements on the database
     */
    Walk(Route route, Transactions rules, Input input, @Nullable Trace trace, Outcomes outcomes) {
        this.route = route;
        this.rules = rules;
        this.input = input;
        this.trace = trace;
        this.outcomes = outcomes;
        this.stored = route.table() == null ? null : new Spool();
    }

    /**
     * Runs all parts for the row.
     *
     * @throws StepFailure if any part fails
     */
    void run() {
        try (stored) {
            hook(route.before());
            pass(0, input.with(input.values()));
            hook(route.after());
            OutputTable table = route.table();
            if (table != null && stored != null && stored.size() > 0) {
                attempt("", () -> store(table, stored));
            }
        }
        if (trace != null) {
            trace.end(null);
        }
        outcomes.done(gaveResult, updateCount);
    }

    private void hook(@Nullable HookScript hook) {
        if (hook != null) {
            attempt("", () -> {
                if (trace == null) {
                    hook.run(text -> outcomes.notice(input.number(), text));
                } else {
                    hook.replay(trace);
                }
                return true;
            });
            ranSome = true;
        }
    }

    private void pass(int index, Input row) {
        if (index == route.stages().size()) {
            finish(row);
            return;
        }
        Stage stage = route.stages().get(index);
        Part step = stage.step();
        if (stage.when() != null && !holds(stage, stage.when(), row)) {
            passOn(index, row.with(step.passedOver(row)));
            return;
        }
        Taker taker = new Taker(isLastToRun(index));
        try (Spool rows = taker.rows) {
            attempt(place(stage), () -> {
                if (trace == null) {
                    step.run(List.of(row), ONE_ROW, taker);
                } else {
                    step.replay(row, trace, taker);
                }
                return true;
            });
            ranSome |= !(step instanceof FieldsStep);
            if (stage.needsRow() && rows.size() == 0) {
                Optional.ofNullable(trace).ifPresent(Trace::failHere);
                throw failed(
                        place(stage),
                        new Failure(LoopProgram.NO_DATA, 0, "the select found no row"),
                        StepFailure.Progress.NONE);
            }
            if (stage.failIf() != null || stage.sequel().say() != null) {
                for (@Nullable Object[] output : rows) {
                    judge(stage, row.with(step.shape().foreseen(output)));
                }
            }
            for (@Nullable Object[] output : rows) {
                passOn(index, row.with(output));
            }
        }
    }

    private void passOn(int index, Input output) {
        Stage stage = route.stages().get(index);
        if (stage.keepIf() == null
                || holds(stage, stage.keepIf(), output.with(stage.step().shape().foreseen(output.values())))) {
            pass(index + 1, output);
        }
    }

    private boolean isLastToRun(int index) {
        for (int later = index + 1; later < route.stages().size(); later++) {
            if (!(route.stages().get(later).step() instanceof FieldsStep)) {
                return false;
            }
        }
        return true;
    }

    private boolean holds(Stage stage, Condition condition, Input row) {
        return attempt(place(stage, condition), () -> condition.holds(row, trace, outcomes));
    }

    private void judge(Stage stage, Input output) {
        String say = stage.sequel().say();
        if (say != null) {
            outcomes.notice(input.number(), new RowText(say).of(stage.outputs().names(), output.values()));
        }
        Condition failIf = stage.failIf();
        if (failIf != null && holds(stage, failIf, output)) {
            Failure failure = failIf.failure(output);
            String words = stage.sequel().failMessage();
            throw words == null
                    ? failed(place(stage, failIf), failure, StepFailure.Progress.NONE)
                    : failed(
                            new RowText(words).of(stage.outputs().names(), output.values()),
                            failure.at(place(stage, failIf)),
                            StepFailure.Progress.NONE);
        }
    }

    private void finish(Input output) {
        OutputTable table = route.table();
        if (table != null && stored != null) {
            if (trace != null) {
                trace.confirm(table.writer(), output);
            }
            stored.add(output.values());
        }
        outcomes.output(output.values());
    }

    private boolean store(OutputTable table, Spool rows) {
        if (trace == null) {
            table.store(rows, input::number);
        } else {
            trace.admit(table.writer());
            trace.count(table.writer());
        }
        return true;
    }

    private String place(Stage stage) {
        return route.namesSteps() ? stage.place() : "";
    }

    private String place(Stage stage, Condition condition) {
        return route.namesSteps() ? stage.place() + ", " + condition.place() : condition.place();
    }

    /**
     * Runs one part, and converts its errors to a {@link StepFailure}.
     *
     * @param place how messages refer to the part; may be empty
     */
    private boolean attempt(String place, Work work) {
        try {
            return work.run();
        } catch (SQLException e) {
            throw failed(place, rules.failure(e), StepFailure.Progress.UNKNOWN);
        } catch (BadValue e) {
            throw failed(place, Failure.of(e), StepFailure.Progress.SOME);
        } catch (StepFailure e) {
            throw failed(place, e.failure(), e.progress());
        }
    }

    private StepFailure failed(String place, Failure failure, StepFailure.Progress progress) {
        return new StepFailure(
                place.isEmpty() ? failure : failure.at(place), ranSome ? StepFailure.Progress.SOME : progress);
    }

    /** Collects what one step returns for one row. */
    private final class Taker implements Outcomes {
        private final boolean isLast;
        private final Spool rows = new Spool();

        Taker(boolean isLast) {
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
            outcomes.counted(counts);
        }

        @Override
        public void failed(Failure failure) {
            throw new StepFailure(failure, StepFailure.Progress.NONE);
        }

        @Override
        public void notice(long row, String text) {
            outcomes.notice(row, text);
        }
    }
}
