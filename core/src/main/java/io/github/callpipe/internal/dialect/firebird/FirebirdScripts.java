package io.github.callpipe.internal.dialect.firebird;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Syntax;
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
    private static final Set<Syntax> SYNTAX = Set.of(Syntax.SET_TERM, Syntax.Q_STRINGS);
    private static final Pattern DEFINES =
            Pattern.compile("(?i)\\s*(CREATE|RECREATE|ALTER|DROP|DECLARE|GRANT|REVOKE|COMMENT)\\b");
    private static final Pattern ENDS = Pattern.compile("(?i)(?:(COMMIT)|ROLLBACK)(\\s+WORK)?(\\s+RETAIN)?");

    /** Matches the settings of isql itself, with which its dumps begin. They are not sent to the server. */
    private static final Pattern FOR_CLIENT =
            Pattern.compile("(?i)SET\\s+(SQL\\s+DIALECT\\s+3|(AUTODDL|AUTO|ECHO|BAIL|NAMES)\\s+\\w+)");

    private final FirebirdTransactions rules = new FirebirdTransactions();

    FirebirdScripts(Link link) {
        super(link, new FirebirdValues(), SYNTAX);
    }

    /** Returns the statement that makes a call. A procedure without arguments is written without parentheses. */
    static String statement(String call, Routine.Kind kind, boolean returnsSet) {
        return kind == Routine.Kind.FUNCTION
                ? "SELECT " + call + " FROM RDB$DATABASE"
                : (returnsSet ? "SELECT * FROM " : "EXECUTE PROCEDURE ") + call.replaceFirst("\\(\\s*\\)$", "");
    }

    @Override
    public String call(String written, Routine.Kind kind, boolean returnsSet) {
        return statement(written, kind, returnsSet);
    }

    @Override
    public String fromNothing() {
        return " FROM RDB$DATABASE";
    }

    @Override
    public boolean beginsUnasked() {
        return true;
    }

    @Override
    public Hints hints(List<Command> commands) throws SQLException {
        return super.hints(
                commands.stream().filter(command -> !command.starts("EXECUTE")).toList());
    }

    @Override
    protected boolean commits(Command command) {
        return DEFINES.matcher(command.outline()).lookingAt();
    }

    /** The driver accepts a commit only as a JDBC method call, and not as SQL text. */
    @Override
    public List<Long> run(String sql, List<Bound> bound, Consumer<String> notices) throws SQLException {
        Matcher ends = ENDS.matcher(sql);
        boolean open = !link.connection().getAutoCommit();
        List<Long> counts =
                ends.matches() || FOR_CLIENT.matcher(sql).matches() ? List.of() : super.run(sql, bound, notices);
        if (open && ends.matches() && ends.group(1) == null) {
            rules.rollBack(link);
        } else if (open && (ends.matches() || DEFINES.matcher(sql).lookingAt())) {
            rules.commit(link);
        }
        return counts;
    }

    @Override
    public boolean infersTypes() {
        return true;
    }
}
