package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Spool;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Several steps as one: a row goes through all of them before the next row starts. */
final class Chain implements RowProgram {
    /** @param place what a message calls it; empty if it is the only step */
    record Part(String place, RowProgram step) {}

    private static final BatchLimits ONE_ROW = new BatchLimits(0, Long.MAX_VALUE, true, false, Set.of());

    private final List<Part> steps;
    private final @Nullable HookScript before;
    private final @Nullable HookScript after;
    private final Transactions rules;
    private final Hints hints;
    private boolean ranSome;

    Chain(List<Part> steps, @Nullable HookScript before, @Nullable HookScript after, Transactions rules) {
        this.steps = steps;
        this.before = before;
        this.after = after;
        this.rules = rules;
        Hints all = Stream.concat(
                        steps.stream().map(part -> part.step().hints()),
                        Stream.of(before, after).filter(Objects::nonNull).map(HookScript::hints))
                .reduce(Hints::and)
                .orElseThrow();
        this.hints = variesByRow() ? all.with(Hint.OPAQUE, "each row has a script of its own") : all;
    }

    @Override
    public OutputFields shape() {
        return steps.get(steps.size() - 1).step().shape();
    }

    @Override
    public Hints hints() {
        return hints;
    }

    @Override
    public boolean variesByRow() {
        return steps.stream().anyMatch(part -> part.step().variesByRow());
    }

    @Override
    public Batching batching() {
        return Batching.impossible("a row goes through all its steps and hooks before the next row starts");
    }

    @Override
    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
        Input row = batch.get(0);
        if (row.fault() != null) {
            outcomes.failed(row.fault());
            return;
        }
        ranSome = false;
        hook(before, row, outcomes);
        Stage last = new Stage(outcomes, true);
        pass(0, row, last);
        hook(after, row, outcomes);
        outcomes.done(last.gaveResult, last.updateCount);
    }

    private void hook(@Nullable HookScript hook, Input row, Outcomes outcomes) throws SQLException {
        if (hook != null) {
            try {
                hook.run(text -> outcomes.notice(row.number(), text));
            } catch (StepFailure e) {
                throw new StepFailure(e.failure(), ranSome ? StepFailure.Progress.SOME : e.progress());
            }
            ranSome = true;
        }
    }

    private void pass(int index, Input row, Stage last) throws SQLException {
        Part part = steps.get(index);
        Stage stage = index == steps.size() - 1 ? last : new Stage(last.outer, false);
        try (Spool rows = stage.rows) {
            try {
                part.step().run(List.of(row), ONE_ROW, stage);
            } catch (SQLException e) {
                throw failed(part, new StepFailure(rules.failure(e), StepFailure.Progress.UNKNOWN));
            } catch (BadValue e) {
                throw failed(part, new StepFailure(Failure.of(e), StepFailure.Progress.SOME));
            } catch (StepFailure e) {
                throw failed(part, e);
            }
            ranSome = true;
            for (@Nullable Object[] output : rows) {
                pass(index + 1, new Input(row.number(), output), last);
            }
        }
    }

    private StepFailure failed(Part part, StepFailure cause) {
        return new StepFailure(
                part.place().isEmpty() ? cause.failure() : cause.failure().at(part.place()),
                ranSome ? StepFailure.Progress.SOME : cause.progress());
    }

    /** Takes what one step gives: for the next step, or from the last one, for the job. */
    private static final class Stage implements Outcomes {
        private final Outcomes outer;
        private final boolean isLast;
        private final Spool rows = new Spool();
        private boolean gaveResult;
        private long updateCount;

        Stage(Outcomes outer, boolean isLast) {
            this.outer = outer;
            this.isLast = isLast;
        }

        @Override
        public void output(@Nullable Object[] row) {
            if (isLast) {
                outer.output(row);
            } else {
                rows.add(row);
            }
        }

        @Override
        public void done(boolean gave, long count) {
            gaveResult |= gave;
            updateCount = count;
        }

        @Override
        public void counted(ScriptCounts counts) {
            outer.counted(counts);
        }

        @Override
        public void failed(Failure failure) {
            throw new StepFailure(failure, StepFailure.Progress.NONE);
        }

        @Override
        public void notice(long row, String text) {
            outer.notice(row, text);
        }
    }
}
