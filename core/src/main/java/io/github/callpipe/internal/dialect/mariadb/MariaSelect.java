package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.value.Type;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Many calls of a function that writes nothing, from the select list of one query. That needs no block, so MySQL can do it too. */
final class MariaSelect {
    /** The most characters that the query gives for each call, since all of them are held in memory. */
    private static final int LONGEST = 4000;

    private static final Object[] NO_VALUES = {};

    private final Link link;
    private final Routine routine;
    private @Nullable PreparedStatement prepared;

    MariaSelect(Link link, Routine routine) {
        this.link = link;
        this.routine = routine;
    }

    static boolean suits(Invocation invocation) {
        return invocation.signs().has(Sign.READS_ONLY) && invocation.routine().returns() != null;
    }

    /** @return false, with nothing reported, after an error, a warning or a long value, whose row it cannot tell */
    boolean run(String calls, Results results) throws SQLException {
        Type returns = requireNonNull(routine.returns());
        if (prepared == null) {
            prepared = link.keep(link.connection()
                    .prepareStatement("SELECT LEFT("
                            + MariaValues.exactText(returns, MariaLoop.call(routine, MariaArguments::argument)) + ", "
                            + LONGEST
                            + ") FROM JSON_TABLE(?, '$[*]' COLUMNS (call_no FOR ORDINALITY"
                            + MariaArguments.columns(routine) + ")) r"));
        }
        prepared.setString(1, calls);
        try {
            link.execute(prepared);
        } catch (SQLException e) {
            if (MariaTransactions.FAULTS.containsKey(e.getErrorCode())) {
                throw e;
            }
            return false;
        }
        List<@Nullable String> texts = link.all(prepared.getResultSet(), row -> row.getString(1));
        if (prepared.getWarnings() != null
                || texts.stream().anyMatch(text -> text != null && text.length() >= LONGEST)) {
            return false;
        }
        texts.forEach(text -> results.done(MariaValues.read(text, returns), NO_VALUES, 0));
        return true;
    }
}
