package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.hint.SourceHintCollector;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.sql.SqlStatement;
import io.github.callpipe.internal.sql.SqlTokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Scans Transact-SQL for anything that would break a transaction that Callpipe has begun. A BEGIN TRAN with its COMMIT
 * only nests, and a ROLLBACK is how a procedure fails, so neither produces a hint.
 */
final class SqlServerHintCollector extends SourceHintCollector {
    private static final List<String> NON_TRANSACTIONAL_PHRASES = List.of(
            "CREATE DATABASE",
            "ALTER DATABASE",
            "DROP DATABASE",
            "BACKUP",
            "RESTORE",
            "RECONFIGURE",
            "ISOLATION LEVEL SNAPSHOT");

    private final TrackedConnection link;

    /**
     * This caches the procedures of each name from all schemas, because a source may call the same procedure many
     * times.
     */
    private final Map<String, List<ScannedSource>> procedures = new HashMap<>();

    SqlServerHintCollector(TrackedConnection link) {
        this.link = link;
    }

    /** A function can neither begin nor end a transaction. */
    RoutineHints hintsForRoutine(Routine routine) throws SQLException {
        return routine.kind() == Routine.Kind.FUNCTION
                ? RoutineHints.NONE
                : collectHints(resolveSources(routine.path(), ""));
    }

    RoutineHints hintsForScript(List<SqlStatement> commands) throws SQLException {
        String text = commands.stream().map(SqlStatement::text).collect(Collectors.joining("\n;\n"));
        return collectHints(List.of(new ScannedSource("the script", "", text, false)));
    }

    /**
     * Returns the procedures that a name may refer to. The server looks for an unqualified name in the calling
     * procedure's schema, the user's schema and dbo, so if the calling procedure's schema has no match, the matches in
     * all schemas are returned.
     */
    private List<ScannedSource> resolveSources(List<String> path, String near) throws SQLException {
        List<ScannedSource> found = path.size() > 2 ? List.of() : proceduresNamed(path.get(path.size() - 1));
        String schema = path.size() == 2 ? path.get(0) : near;
        List<ScannedSource> there = found.stream()
                .filter(one -> one.schema().equalsIgnoreCase(schema))
                .toList();
        List<ScannedSource> meant = there.isEmpty() && path.size() == 1 ? found : there;
        return meant.isEmpty() ? List.of(new ScannedSource(String.join(".", path), "", null, true)) : meant;
    }

    private List<ScannedSource> proceduresNamed(String name) throws SQLException {
        List<ScannedSource> found = procedures.get(name);
        if (found == null) {
            found = link.query(
                    SqlResources.load(SqlServerHintCollector.class, "source.sql"),
                    row -> new ScannedSource(
                            row.getString("home") + "." + row.getString("name"),
                            row.getString("home"),
                            row.getString("definition"),
                            true),
                    name);
            procedures.put(name, found);
        }
        return found;
    }

    @Override
    protected List<ScannedSource> scan(ScannedSource scannedSource) throws SQLException {
        if (scannedSource.sql() == null) {
            addHint(RoutineHint.OPAQUE, scannedSource, "has no source that can be read");
            return List.of();
        }
        SqlTokens sqlTokens = new SqlTokens(scannedSource.sql(), SqlServerDialect.SYNTAX);
        boolean begins = containsAnyPhrase(sqlTokens, "BEGIN TRAN", "BEGIN TRANSACTION", "BEGIN DISTRIBUTED");
        if (containsAnyPhrase(sqlTokens, "COMMIT") && !begins) {
            addHint(RoutineHint.COMMITS, scannedSource, "has a COMMIT without a BEGIN TRAN");
        }
        if (containsAnyPhrase(sqlTokens, "ROLLBACK")
                && containsAnyPhrase(sqlTokens, "IMPLICIT_TRANSACTIONS OFF", "ANSI_DEFAULTS OFF")) {
            addHint(RoutineHint.COMMITS, scannedSource, "commits what it does after its ROLLBACK");
        }
        // Such a script expects the work before its BEGIN TRAN to survive its ROLLBACK.
        if (!scannedSource.isProcedure()
                && begins
                && containsAnyPhrase(sqlTokens, "ROLLBACK")
                && !containsAnyPhrase(sqlTokens, "THROW", "RAISERROR")) {
            addHint(RoutineHint.NEEDS_AUTO_COMMIT, scannedSource, "rolls back a transaction of its own");
        }
        NON_TRANSACTIONAL_PHRASES.stream()
                .filter(phrase -> containsAnyPhrase(sqlTokens, phrase))
                .forEach(phrase -> addHint(
                        RoutineHint.NEEDS_AUTO_COMMIT,
                        scannedSource,
                        "has " + phrase + ", which no transaction may precede"));
        List<ScannedSource> named = new ArrayList<>();
        for (int i = 0; i < sqlTokens.size(); i++) {
            if (sqlTokens.at(i).isAny("IF", "WHILE")) {
                scanTranCountTest(sqlTokens, i, scannedSource);
            } else if (sqlTokens.at(i).isAny("EXEC", "EXECUTE", "CALL")
                    && !sqlTokens.at(i + 1).isAny("AS", "ON")) {
                List<String> name = sqlTokens.qualifiedNameAt(
                        sqlTokens.at(i + 1).is("@") && sqlTokens.at(i + 3).is("=") ? i + 4 : i + 1);
                if (name.isEmpty()) {
                    addHint(RoutineHint.OPAQUE, scannedSource, "builds SQL as it runs");
                } else {
                    named.addAll(resolveSources(name, scannedSource.schema()));
                }
            }
        }
        return named;
    }

    /** Scans what the code does when a test of {@code @@TRANCOUNT} finds an open transaction. */
    private void scanTranCountTest(SqlTokens sqlTokens, int start, ScannedSource scannedSource) {
        int at = sqlTokens.at(start + 1).is("(") ? start + 2 : start + 1;
        if (!sqlTokens.matchesAt(at, "@", "@", "TRANCOUNT")) {
            return;
        }
        at += sqlTokens.at(at + 3).is(">") ? 4 : sqlTokens.at(at + 3).isAny("<", "!") ? 5 : 0;
        if (!sqlTokens.at(at++).is("0")) {
            return;
        }
        while (at < sqlTokens.size() && sqlTokens.at(at).isAny(")", "BEGIN", ";")) {
            at++;
        }
        if (sqlTokens.at(start).is("WHILE") && sqlTokens.at(at).is("COMMIT")) {
            addHint(RoutineHint.COMMITS, scannedSource, "commits until no transaction is left");
        } else if (sqlTokens.at(at).isAny("THROW", "RAISERROR")) {
            addHint(RoutineHint.NEEDS_AUTO_COMMIT, scannedSource, "refuses to run inside a transaction");
        }
    }

    private static boolean containsAnyPhrase(SqlTokens sqlTokens, String... phrases) {
        for (String phrase : phrases) {
            String[] words = phrase.split(" ", -1);
            if (IntStream.range(0, sqlTokens.size())
                    .anyMatch(i -> sqlTokens.matchesAt(i, words)
                            && !sqlTokens.at(i - 1).isAny("@", ".", "#"))) {
                return true;
            }
        }
        return false;
    }
}
