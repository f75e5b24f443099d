package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.job.RowSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * How a run ended.
 *
 * @param halt why it ended early, or null if every row was done
 * @param account what was committed, in words
 */
public record Report(Tally tally, @Nullable Halt halt, String account) {
    /** The report of a run that could not begin. */
    public static Report of(Problem problem) {
        Failure failure = problem.getCause() instanceof SQLException error
                ? new Failure(
                        requireNonNullElse(error.getSQLState(), Failure.GENERAL),
                        error.getErrorCode(),
                        problem.getMessage())
                : null;
        return new Report(new Tally(), Halt.of(problem.getMessage(), failure), "");
    }

    /** What went wrong and what was committed; empty after a full run. */
    public String message() {
        if (halt == null) {
            return "";
        }
        String what = halt.isStop() ? "Stopped." : halt.getMessage();
        return account.isEmpty() ? what : what + "\n" + account;
    }

    /** The rows past the first uncommitted one that must not run again. */
    public RowSet settled() {
        return halt == null ? tally.later : tally.later.with(halt.kept());
    }

    /** The row from which the same job can go on, or 0 if only a look at the database can tell. */
    public long nextRow() {
        return halt != null && halt.isUnknown() ? 0 : settled().firstOutside(tally.committedThrough + 1);
    }
}
