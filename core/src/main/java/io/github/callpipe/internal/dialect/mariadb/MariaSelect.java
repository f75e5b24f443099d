package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Unconfirmed;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Makes many calls of a function from the select list of one query. The catalog must declare the function deterministic
 * and free of side effects. No block is needed, so this works on MySQL too.
 */
final class MariaSelect {
    /** The query returns at most this many characters for each call. */
    private static final int LONGEST = 4000;

    private static final int FETCH_ROWS = 200;
    private static final Object[] NO_VALUES = {};

    private final Link link;
    private final Routine routine;
    private final ResultSets sets;
    private @Nullable PreparedStatement prepared;

    MariaSelect(Link link, Routine routine) {
        this.link = link;
        this.routine = routine;
        this.sets = MariaValues.resultSets(link);
    }

    static boolean suits(Invocation invocation) {
        return invocation.hints().has(Hint.CONSTANT) && new MariaCall(invocation.routine()).fitsQuery();
    }

    /**
     * Runs the calls in one query.
     *
     * @throws Unconfirmed after an error, a warning or an overlong value, which cannot be attributed to a row
     */
    void run(String calls, Results results) throws SQLException {
        Type returns = requireNonNull(routine.returns());
        if (prepared == null) {
            prepared = link.keep(link.connection()
                    .prepareStatement("SELECT LEFT("
                            + MariaValues.exactText(returns, new MariaCall(routine).written(MariaArguments::argument))
                            + ", "
                            + LONGEST + ") FROM JSON_TABLE(?, '$[*]' COLUMNS (call_no FOR ORDINALITY"
                            + MariaArguments.columns(routine) + ")) r" + MariaValues.ALL_ROWS));
        }
        prepared.setFetchSize(FETCH_ROWS);
        prepared.setString(1, calls);
        boolean[] cut = {false};
        try {
            sets.readAll(prepared, link.execute(prepared), rows -> {
                while (link.next(rows)) {
                    String text = rows.getString(1);
                    cut[0] |= text != null && text.length() >= LONGEST;
                    if (!cut[0]) {
                        results.done(MariaValues.read(text, returns), NO_VALUES, 0);
                    }
                }
            });
        } catch (SQLException e) {
            if (MariaTransactions.FAULTS.containsKey(e.getErrorCode()) || link.isBroken(Failure.of(e))) {
                throw e;
            }
            cut[0] = true;
        }
        if (cut[0] || prepared.getWarnings() != null) {
            throw new Unconfirmed(Unconfirmed.Reason.SHORTCUT);
        }
    }
}
