package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.SourceWalk;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Command;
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
final class SqlServerSource extends SourceWalk {
    private static final List<String> OUTSIDE_TRANSACTIONS = List.of(
            "CREATE DATABASE",
            "ALTER DATABASE",
            "DROP DATABASE",
            "BACKUP",
            "RESTORE",
            "RECONFIGURE",
            "ISOLATION LEVEL SNAPSHOT");

    private final Link link;

    /**
     * This caches the procedures of each name from all schemas, because a source may call the same procedure many
     * times.
     */
    private final Map<String, List<Source>> procedures = new HashMap<>();

    SqlServerSource(Link link) {
        this.link = link;
    }

    /** A function can neither begin nor end a transaction. */
    Hints ofRoutine(Routine routine) throws SQLException {
        return routine.kind() == Routine.Kind.FUNCTION ? Hints.NONE : walk(sources(routine.path(), ""));
    }

    Hints ofScript(List<Command> commands) throws SQLException {
        String text = commands.stream().map(Command::text).collect(Collectors.joining("\n;\n"));
        return walk(List.of(new Source("the script", "", text, false)));
    }

    /**
     * Returns the procedures that a name may refer to. The server looks for an unqualified name in the calling
     * procedure's schema, the user's schema and dbo, so if the calling procedure's schema has no match, the matches in
     * all schemas are returned.
     */
    private List<Source> sources(List<String> path, String near) throws SQLException {
        List<Source> found = path.size() > 2 ? List.of() : named(path.get(path.size() - 1));
        String schema = path.size() == 2 ? path.get(0) : near;
        List<Source> there = found.stream()
                .filter(one -> one.schema().equalsIgnoreCase(schema))
                .toList();
        List<Source> meant = there.isEmpty() && path.size() == 1 ? found : there;
        return meant.isEmpty() ? List.of(new Source(String.join(".", path), "", null, true)) : meant;
    }

    private List<Source> named(String name) throws SQLException {
        List<Source> found = procedures.get(name);
        if (found == null) {
            found = link.query(
                    Resources.text(SqlServerSource.class, "source.sql"),
                    row -> new Source(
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
    protected List<Source> scan(Source source) throws SQLException {
        if (source.sql() == null) {
            found(Hint.OPAQUE, source, "has no source that can be read");
            return List.of();
        }
        Code code = new Code(source.sql(), SqlServerDialect.SYNTAX);
        boolean begins = has(code, "BEGIN TRAN", "BEGIN TRANSACTION", "BEGIN DISTRIBUTED");
        if (has(code, "COMMIT") && !begins) {
            found(Hint.COMMITS, source, "has a COMMIT without a BEGIN TRAN");
        }
        if (has(code, "ROLLBACK") && has(code, "IMPLICIT_TRANSACTIONS OFF", "ANSI_DEFAULTS OFF")) {
            found(Hint.COMMITS, source, "commits what it does after its ROLLBACK");
        }
        // Such a script expects the work before its BEGIN TRAN to survive its ROLLBACK.
        if (!source.isProcedure() && begins && has(code, "ROLLBACK") && !has(code, "THROW", "RAISERROR")) {
            found(Hint.NEEDS_AUTO_COMMIT, source, "rolls back a transaction of its own");
        }
        OUTSIDE_TRANSACTIONS.stream()
                .filter(phrase -> has(code, phrase))
                .forEach(phrase ->
                        found(Hint.NEEDS_AUTO_COMMIT, source, "has " + phrase + ", which no transaction may precede"));
        List<Source> named = new ArrayList<>();
        for (int i = 0; i < code.size(); i++) {
            if (code.at(i).isAny("IF", "WHILE")) {
                scanTest(code, i, source);
            } else if (code.at(i).isAny("EXEC", "EXECUTE", "CALL")
                    && !code.at(i + 1).isAny("AS", "ON")) {
                List<String> name =
                        code.name(code.at(i + 1).is("@") && code.at(i + 3).is("=") ? i + 4 : i + 1);
                if (name.isEmpty()) {
                    found(Hint.OPAQUE, source, "builds SQL as it runs");
                } else {
                    named.addAll(sources(name, source.schema()));
                }
            }
        }
        return named;
    }

    /** Scans what the code does when a test of {@code @@TRANCOUNT} finds an open transaction. */
    private void scanTest(Code code, int start, Source source) {
        int at = code.at(start + 1).is("(") ? start + 2 : start + 1;
        if (!code.reads(at, "@", "@", "TRANCOUNT")) {
            return;
        }
        at += code.at(at + 3).is(">") ? 4 : code.at(at + 3).isAny("<", "!") ? 5 : 0;
        if (!code.at(at++).is("0")) {
            return;
        }
        while (at < code.size() && code.at(at).isAny(")", "BEGIN", ";")) {
            at++;
        }
        if (code.at(start).is("WHILE") && code.at(at).is("COMMIT")) {
            found(Hint.COMMITS, source, "commits until no transaction is left");
        } else if (code.at(at).isAny("THROW", "RAISERROR")) {
            found(Hint.NEEDS_AUTO_COMMIT, source, "refuses to run inside a transaction");
        }
    }

    private static boolean has(Code code, String... phrases) {
        for (String phrase : phrases) {
            String[] words = phrase.split(" ", -1);
            if (IntStream.range(0, code.size())
                    .anyMatch(i -> code.reads(i, words) && !code.at(i - 1).isAny("@", ".", "#"))) {
                return true;
            }
        }
        return false;
    }
}
