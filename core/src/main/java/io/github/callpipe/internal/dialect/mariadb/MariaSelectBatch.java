package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.UnconfirmedBatchException;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Makes many calls of a function from the select list of one query. The catalog must declare the function deterministic
 * and free of side effects. No block is needed, so this works on MySQL too.
 */
final class MariaSelectBatch {
    /** The query returns at most this many characters for each call. */
    private static final int MAX_RESULT_LENGTH = 4000;

    private static final int FETCH_ROWS = 200;
    private static final Object[] NO_VALUES = {};

    private final TrackedConnection link;
    private final Routine routine;
    private final JdbcResultReader resultSets;
    private @Nullable PreparedStatement prepared;

    MariaSelectBatch(TrackedConnection link, Routine routine) {
        this.link = link;
        this.routine = routine;
        this.resultSets = MariaValues.resultSets(link);
    }

    static boolean supports(CallShape callShape) {
        return callShape.hints().has(RoutineHint.DETERMINISTIC)
                && new MariaCallSql(callShape.routine()).isCallableInQuery();
    }

    /**
     * Runs the calls in one query.
     *
     * @throws UnconfirmedBatchException after an error, a warning or an overlong value, which cannot be attributed to a row
     */
    void run(String calls, CallResultHandler callResultHandler) throws SQLException {
        Type returns = requireNonNull(routine.returns());
        if (prepared == null) {
            prepared = link.trackStatement(link.connection()
                    .prepareStatement("SELECT LEFT("
                            + MariaValues.exactTextSql(
                                    returns, new MariaCallSql(routine).callExpression(MariaJsonArguments::argumentSql))
                            + ", "
                            + MAX_RESULT_LENGTH + ") FROM JSON_TABLE(?, '$[*]' COLUMNS (call_no FOR ORDINALITY"
                            + MariaJsonArguments.jsonTableColumns(routine) + ")) r" + MariaValues.NO_ROW_LIMIT));
        }
        prepared.setFetchSize(FETCH_ROWS);
        prepared.setString(1, calls);
        boolean[] cut = {false};
        try {
            resultSets.readAll(prepared, link.execute(prepared), rows -> {
                while (link.next(rows)) {
                    String text = rows.getString(1);
                    cut[0] |= text != null && text.length() >= MAX_RESULT_LENGTH;
                    if (!cut[0]) {
                        callResultHandler.done(MariaValues.read(text, returns), NO_VALUES, 0);
                    }
                }
            });
        } catch (SQLException e) {
            if (MariaTransactions.FAULT_BY_ERROR_CODE.containsKey(e.getErrorCode()) || link.isBroken(Failure.of(e))) {
                throw e;
            }
            cut[0] = true;
        }
        if (cut[0] || prepared.getWarnings() != null) {
            throw new UnconfirmedBatchException(UnconfirmedBatchException.UnconfirmedReason.SHORTCUT);
        }
    }
}
