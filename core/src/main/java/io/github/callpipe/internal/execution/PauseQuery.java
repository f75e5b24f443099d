package io.github.callpipe.internal.execution;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.Throttle;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.InputRow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The query that says whether a run must pause. The run pauses if any result row holds true or a non-zero number. */
record PauseQuery(String sql) implements Throttle.PauseCondition {
    @Override
    public boolean isTrue(RunWorker runWorker) throws SQLException {
        boolean[] answer = {false};
        runWorker.watchdog().arm(null);
        try {
            runWorker.connection().transaction().runInOwnTransaction(false, () -> answer[0] = runQuery(runWorker));
        } finally {
            runWorker.watchdog().disarm();
        }
        return answer[0];
    }

    private boolean runQuery(RunWorker runWorker) throws SQLException {
        try (QuerySource rows = new QuerySource(sql, runWorker.connection(), runWorker.listener(), runWorker.stop())) {
            JobErrors.require(
                    rows.fields().size() == 1,
                    "The query of ",
                    Setting.PAUSE_WHILE,
                    " must return one column, not " + rows.fields().size() + ".");
            boolean any = false;
            for (InputRow row = rows.next(); row != null; row = rows.next()) {
                any |= toBoolean(row.values()[0]);
            }
            return any;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean toBoolean(@Nullable Object value) {
        if (value instanceof Number number) {
            return number.doubleValue() != 0;
        }
        Object truth = value == null
                ? (Object) false
                : ValueText.parseServerText(ValueText.of(value).strip(), Type.Kind.BOOLEAN);
        JobErrors.require(
                truth instanceof Boolean,
                "The query of ",
                Setting.PAUSE_WHILE,
                " must return true or false, not " + ValueText.forMessage(value) + ".");
        return Boolean.TRUE.equals(truth);
    }
}
