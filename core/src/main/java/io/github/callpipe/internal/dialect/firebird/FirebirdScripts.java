package io.github.callpipe.internal.dialect.firebird;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.sql.LexicalRule;
import io.github.callpipe.internal.sql.SqlStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs scripts as isql does: DDL is committed at once, because a schema change cannot be used before it is committed.
 */
final class FirebirdScripts extends JdbcScripts {
    private static final Set<LexicalRule> SYNTAX = Set.of(LexicalRule.SET_TERM, LexicalRule.Q_STRINGS);
    private static final Pattern DDL_START =
            Pattern.compile("(?i)\\s*(CREATE|RECREATE|ALTER|DROP|DECLARE|GRANT|REVOKE|COMMENT)\\b");
    private static final Pattern COMMIT_OR_ROLLBACK =
            Pattern.compile("(?i)(?:(COMMIT)|ROLLBACK)(\\s+WORK)?(\\s+RETAIN)?");

    /** Matches the settings of isql itself, with which its dumps begin. They are not sent to the server. */
    private static final Pattern ISQL_SETTING =
            Pattern.compile("(?i)SET\\s+(SQL\\s+DIALECT\\s+3|(AUTODDL|AUTO|ECHO|BAIL|NAMES)\\s+\\w+)");

    private final FirebirdTransactions transactions = new FirebirdTransactions();

    FirebirdScripts(TrackedConnection link) {
        super(link, new FirebirdValues(), SYNTAX);
    }

    /** Returns the statement that makes a call. A procedure without arguments is written without parentheses. */
    static String callStatement(String call, Routine.Kind kind, boolean returnsSet) {
        return kind == Routine.Kind.FUNCTION
                ? "SELECT " + call + " FROM RDB$DATABASE"
                : (returnsSet ? "SELECT * FROM " : "EXECUTE PROCEDURE ") + call.replaceFirst("\\(\\s*\\)$", "");
    }

    @Override
    public String call(String written, Routine.Kind kind, boolean returnsSet) {
        return callStatement(written, kind, returnsSet);
    }

    @Override
    public String dummyFromClause() {
        return " FROM RDB$DATABASE";
    }

    @Override
    public boolean beginsTransactionImplicitly() {
        return true;
    }

    @Override
    public RoutineHints hints(List<SqlStatement> commands) throws SQLException {
        return super.hints(commands.stream()
                .filter(command -> !command.startsWithAny("EXECUTE"))
                .toList());
    }

    @Override
    protected boolean commitsImplicitly(SqlStatement command) {
        return DDL_START.matcher(command.outline()).lookingAt();
    }

    /** The driver accepts a commit only as a JDBC method call, and not as SQL text. */
    @Override
    public List<Long> run(String sql, List<BindValue> bound, Consumer<String> notices) throws SQLException {
        Matcher ends = COMMIT_OR_ROLLBACK.matcher(sql);
        boolean open = !link.connection().getAutoCommit();
        List<Long> counts =
                ends.matches() || ISQL_SETTING.matcher(sql).matches() ? List.of() : super.run(sql, bound, notices);
        if (open && ends.matches() && ends.group(1) == null) {
            transactions.rollBack(link);
        } else if (open && (ends.matches() || DDL_START.matcher(sql).lookingAt())) {
            transactions.commit(link);
        }
        return counts;
    }

    @Override
    public boolean infersParameterTypes() {
        return true;
    }
}
