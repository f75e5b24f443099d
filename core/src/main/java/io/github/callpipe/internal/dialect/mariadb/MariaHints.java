package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.SourceWalk;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Token;
import io.github.callpipe.io.Source;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Derives hints from a routine's source, and from the source of the routines, triggers and views that it reaches. A
 * hidden commit cannot be repaired on this database, so any source that cannot be read is assumed to be able to commit.
 */
final class MariaHints extends SourceWalk {
    private static final String[] STATEMENT_STARTS = {";", "BEGIN", "ATOMIC", "THEN", "ELSE", "DO", "LOOP", "REPEAT"};
    private static final String[] SENDERS = {
        "SHOW", "EXPLAIN", "DESCRIBE", "ANALYZE", "CHECK", "CHECKSUM", "OPTIMIZE", "REPAIR", "HANDLER", "HELP"
    };
    private static final String[] COMMITTERS = {
        "ALTER",
        "CREATE",
        "DROP",
        "RENAME",
        "TRUNCATE",
        "GRANT",
        "REVOKE",
        "FLUSH",
        "RESET",
        "OPTIMIZE",
        "REPAIR",
        "XA",
        "LOCK",
        "UNLOCK"
    };

    /** These functions return the same time for the whole of a query. */
    private static final String[] CLOCKS = {
        "NOW",
        "CURRENT_TIMESTAMP",
        "CURRENT_TIME",
        "CURRENT_DATE",
        "CURTIME",
        "CURDATE",
        "LOCALTIME",
        "LOCALTIMESTAMP",
        "UTC_TIMESTAMP",
        "UTC_TIME",
        "UTC_DATE",
        "UNIX_TIMESTAMP"
    };

    private final Link link;
    private final Map<Source, String> modes = new HashMap<>();

    private final Set<List<String>> tablesSeen = new HashSet<>();
    private final Map<String, List<String>> functions = new HashMap<>();
    private final Map<String, Map<String, String>> views = new HashMap<>();
    private boolean writes;
    private boolean readsClock;
    private boolean beginsFirst;
    private @Nullable Source top;

    MariaHints(Link link) {
        this.link = link;
    }

    Hints of(Routine routine) throws SQLException {
        String current = requireNonNullElse(link.text("SELECT DATABASE()"), "");
        top = routine(routine.path(), current, routine.kind() == Routine.Kind.PROCEDURE);
        Map<Hint, String> hints = new HashMap<>(walk(List.of(top)).evidence());
        if (!writes && Stream.of(Hint.OPAQUE, Hint.COMMITS, Hint.ROLLS_BACK).noneMatch(hints::containsKey)) {
            hints.put(Hint.READS_ONLY, top.label() + " writes nothing");
            if (!readsClock
                    && link.text(
                                    "SELECT 1 FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ? AND ROUTINE_TYPE = 'FUNCTION' AND IS_DETERMINISTIC = 'YES' AND SQL_DATA_ACCESS IN ('NO SQL', 'READS SQL DATA')",
                                    top.schema(),
                                    routine.name())
                            != null) {
                hints.put(Hint.CONSTANT, top.label() + " is declared to be deterministic and to modify no data");
            }
        }
        if (beginsFirst) {
            hints.put(Hint.BEGINS_FIRST, top.label() + " starts a transaction");
        }
        if (!top.isProcedure()) {
            // The server lets no function end a transaction or send rows.
            hints.keySet().removeAll(Set.of(Hint.COMMITS, Hint.ROLLS_BACK, Hint.OPAQUE, Hint.SENDS_ROWS));
        }
        return new Hints(hints);
    }

    /** Returns the hints for a script's statements. */
    Hints of(String script) throws SQLException {
        return walk(List.of(
                new Source("the script", requireNonNullElse(link.text("SELECT DATABASE()"), ""), script, true)));
    }

    private Source routine(List<String> name, String schema, boolean procedure) throws SQLException {
        String home = name.size() > 1 ? name.get(0) : schema;
        String label = name.size() > 1 ? String.join(".", name) : home + "." + name.get(0);
        List<Source> found = name.size() > 2
                ? List.of()
                : link.query(
                        "SELECT ROUTINE_DEFINITION, SQL_MODE FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ? AND ROUTINE_TYPE = ?",
                        row -> source(label, home, row, procedure),
                        home,
                        name.get(name.size() - 1),
                        procedure ? "PROCEDURE" : "FUNCTION");
        return found.isEmpty() ? new Source(label, home, null, procedure) : found.get(0);
    }

    private Source source(String label, String schema, ResultSet row, boolean procedure) throws SQLException {
        String sql = row.getString(1);
        Source source = new Source(label, schema, sql == null || sql.isEmpty() ? null : sql, procedure);
        modes.put(source, row.getString(2));
        return source;
    }

    @Override
    protected List<Source> scan(Source source) throws SQLException {
        String mode = modes.getOrDefault(source, "");
        // In Oracle's syntax a call is a bare name, which cannot be told apart from many other constructs.
        if (source.sql() == null || mode.contains("ORACLE")) {
            opaque(
                    source,
                    source.sql() == null ? "has no source that this user can read" : "is written for sql_mode ORACLE");
        }
        Code code = new Code(requireNonNullElse(source.sql(), ""), MariaDbDialect.syntax(mode));
        List<Source> named = new ArrayList<>();
        for (int i = 0; i < code.size(); i++) {
            if (code.at(i).sort() == Token.Sort.WORD && !code.at(i - 1).isAny(".", "@")) {
                readsClock |= code.at(i).isAny(CLOCKS);
                transactionSigns(source, code, i);
                resultSigns(source, code, i);
                for (List<String> table : writtenTables(code, i)) {
                    writes = true;
                    table(table, source, named);
                }
            }
            if (code.at(i).isName() && !code.at(i - 1).is(".")) {
                call(source, code, i, named);
                view(source, code, i, named);
            }
        }
        return named;
    }

    private void opaque(Source source, String why) {
        writes = true;
        if (source.isProcedure()) {
            found(Hint.OPAQUE, source, why);
            found(Hint.SENDS_ROWS, source, why);
        }
    }

    private void call(Source source, Code code, int i, List<Source> named) throws SQLException {
        List<String> name = code.name(i);
        if (code.at(i - 1).is("CALL")) {

            named.add(routine(name, source.schema(), true));
        } else if (code.at(i + 2 * name.size() - 1).is("(") && name.size() <= 2) {
            String schema = name.size() == 2 ? name.get(0) : source.schema();
            if (functions(schema).contains(Words.lower(name.get(name.size() - 1)))) {
                named.add(routine(name, schema, false));
            }
        }
    }

    /** A view may call functions, whichever kind of statement refers to the view. */
    private void view(Source source, Code code, int i, List<Source> named) throws SQLException {
        List<String> name = code.name(i);
        boolean qualified = name.size() == 2 && code.at(i - 1).isAny("FROM", "JOIN", "(");
        String schema = qualified ? name.get(0) : source.schema();
        Map<String, String> known = views.get(schema);
        if (known == null) {
            Map<String, String> found = new HashMap<>();
            link.query(
                    "SELECT TABLE_NAME, VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = ?",
                    row -> found.put(Words.lower(row.getString(1)), row.getString(2)),
                    schema);
            views.put(schema, found);
            known = found;
        }
        String view = name.get(qualified || name.get(0).equals(schema) ? Math.min(1, name.size() - 1) : 0);
        if (known.containsKey(Words.lower(view))) {
            String sql = known.get(Words.lower(view));
            named.add(new Source("view " + view, schema, sql == null || sql.isEmpty() ? null : sql, false));
        }
    }

    private List<String> functions(String schema) throws SQLException {
        List<String> names = functions.get(schema);
        if (names == null) {
            names = link.query(
                    "SELECT ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_TYPE = 'FUNCTION'",
                    row -> Words.lower(row.getString(1)),
                    schema);
            functions.put(schema, names);
        }
        return names;
    }

    private void transactionSigns(Source source, Code code, int i) {
        Token word = code.at(i);
        boolean starts = startsStatement(code, i);
        String upper = word.text().toUpperCase(Locale.ROOT);
        if (starts && word.is("EXECUTE")) {
            opaque(source, "builds SQL as it runs");
        } else if (starts && word.is("ROLLBACK") && !code.statementHas(i, "TO")) {
            found(Hint.ROLLS_BACK, source, "has ROLLBACK");
        } else if (code.reads(i, "START", "TRANSACTION")) {
            beginsFirst |= source.equals(top) && startsBeforeAnyWork(code, i);
            found(Hint.COMMITS, source, "has START TRANSACTION, which commits");
        } else if (starts
                && word.isAny("CREATE", "DROP")
                && (code.at(i + 1).is("TEMPORARY") || code.at(i + 3).is("TEMPORARY"))) {
            writes = true;
            found(Hint.USES_SCRATCH_TABLE, source, "makes a temporary table");
        } else if (starts && word.is("COMMIT")) {
            found(Hint.COMMITS, source, "has COMMIT");
        } else if (starts
                && !code.at(i + 1).isAny("(", "PREPARE")
                && (word.isAny(COMMITTERS)
                        || (word.isAny("ANALYZE", "CHECK") && code.at(i + 1).is("TABLE")))) {
            found(Hint.COMMITS, source, "has " + upper + ", which commits");
        } else if (word.is("autocommit") && code.at(i + 1).isAny("=", ":")) {
            found(Hint.COMMITS, source, "sets autocommit");
        } else if (code.reads(i, "SET", "TRANSACTION")) {
            found(Hint.NEEDS_OWN_TRANSACTION, source, "uses SET TRANSACTION");
        }
    }

    private static boolean startsBeforeAnyWork(Code code, int start) {
        return IntStream.range(0, start)
                .noneMatch(i -> code.at(i).is("CALL") || !writtenTables(code, i).isEmpty());
    }

    /** A statement also starts after a label, and after the conditions of a handler. */
    private static boolean startsStatement(Code code, int i) {
        if (code.at(i - 1).isAny(STATEMENT_STARTS) || code.at(i - 1).is(":")) {
            return true;
        }
        for (int back = i - 2; !code.at(back).is(";") && back > i - 40; back--) {
            if (code.reads(back - 1, "HANDLER", "FOR") || code.reads(back - 1, "SET", "STATEMENT")) {
                return true;
            }
        }
        return false;
    }

    private void resultSigns(Source source, Code code, int i) {
        int first = i;
        while (code.at(first - 1).is("(")) {
            first--;
        }
        boolean query = code.at(i).isAny("SELECT", "WITH", "VALUES")
                && startsStatement(code, first)
                && !code.statementHas(i, "INTO");
        if (source.isProcedure()
                && (query || code.at(i).is("RETURNING") || (code.at(i).isAny(SENDERS) && startsStatement(code, i)))) {
            found(Hint.SENDS_ROWS, source, "has " + code.at(i).text().toUpperCase(Locale.ROOT));
        }
    }

    /**
     * Returns the tables that the statement at this token writes. If the statement joins tables, all of them count as
     * written.
     */
    private static List<List<String>> writtenTables(Code code, int i) {
        Token verb = code.at(i);
        boolean adds = verb.isAny("INSERT", "REPLACE") && !code.at(i + 1).is("(");
        boolean changes = verb.isAny("UPDATE", "DELETE") && !code.at(i - 1).isAny("FOR", "KEY", "ON");
        List<List<String>> tables = new ArrayList<>();
        for (int at = i + 1; (adds || changes) && !code.at(at).isAny(";", "SET", "WHERE", "VALUES", "SELECT"); at++) {
            boolean modifier =
                    code.at(at).isAny("INTO", "FROM", "IGNORE", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK");
            if (code.at(at).isName() && !modifier && !code.at(at - 1).is(".")) {
                tables.add(code.name(at));
                if (adds) {
                    break;
                }
            }
        }
        return tables;
    }

    private void table(List<String> name, Source source, List<Source> named) throws SQLException {
        String schema = name.size() > 1 ? name.get(0) : source.schema();
        String table = name.get(Math.min(1, name.size() - 1));
        if (!tablesSeen.add(List.of(schema, table))) {
            return;
        }
        String engine = link.text(
                "SELECT COALESCE(IF(e.TRANSACTIONS = 'YES', '', t.ENGINE), 'VIEW') FROM information_schema.TABLES t"
                        + " LEFT JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE WHERE t.TABLE_SCHEMA = ? AND t.TABLE_NAME = ?",
                schema,
                table);
        if ("VIEW".equals(engine)) {
            Code view = new Code(
                    requireNonNullElse(
                            link.text(
                                    "SELECT VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                                    schema,
                                    table),
                            ""),
                    MariaDbDialect.SYNTAX);
            for (int i = 0; i < view.size(); i++) {
                if (view.name(i).size() == 2 && !view.at(i - 1).is(".")) {
                    table(view.name(i), source, named);
                }
            }
        } else if (engine != null) {
            if (!engine.isEmpty()) {
                found(
                        Hint.WRITES_FOR_GOOD,
                        source,
                        "writes the " + engine + " table " + table + ", which cannot roll back");
            }
            named.addAll(link.query(
                    "SELECT ACTION_STATEMENT, SQL_MODE, TRIGGER_NAME FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ?",
                    row -> source("trigger " + row.getString(3), schema, row, false),
                    schema,
                    table));
        }
    }
}
