package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.hint.SourceHintCollector;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.SqlToken;
import io.github.callpipe.internal.sql.SqlTokens;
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
final class MariaHints extends SourceHintCollector {
    private static final String[] STATEMENT_STARTS = {";", "BEGIN", "ATOMIC", "THEN", "ELSE", "DO", "LOOP", "REPEAT"};
    private static final String[] RESULT_SET_KEYWORDS = {
        "SHOW", "EXPLAIN", "DESCRIBE", "ANALYZE", "CHECK", "CHECKSUM", "OPTIMIZE", "REPAIR", "HANDLER", "HELP"
    };
    private static final String[] IMPLICIT_COMMIT_KEYWORDS = {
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
    private static final String[] CLOCK_FUNCTIONS = {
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

    private final TrackedConnection link;
    private final Map<ScannedSource, String> sqlModeBySource = new HashMap<>();

    private final Set<List<String>> tablesSeen = new HashSet<>();
    private final Map<String, List<String>> functionNames = new HashMap<>();
    private final Map<String, Map<String, String>> viewDefinitionsBySchema = new HashMap<>();
    private boolean writes;
    private boolean readsClock;
    private boolean startsTransactionBeforeWork;
    private @Nullable ScannedSource rootSource;

    MariaHints(TrackedConnection link) {
        this.link = link;
    }

    RoutineHints of(Routine routine) throws SQLException {
        String current = requireNonNullElse(link.queryString("SELECT DATABASE()"), "");
        rootSource = loadRoutineSource(routine.path(), current, routine.kind() == Routine.Kind.PROCEDURE);
        Map<RoutineHint, String> hints =
                new HashMap<>(collectHints(List.of(rootSource)).evidence());
        if (!writes
                && Stream.of(RoutineHint.OPAQUE, RoutineHint.COMMITS, RoutineHint.ROLLS_BACK)
                        .noneMatch(hints::containsKey)) {
            hints.put(RoutineHint.READS_ONLY, rootSource.label() + " writes nothing");
            if (!readsClock
                    && link.queryString(
                                    "SELECT 1 FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ? AND ROUTINE_TYPE = 'FUNCTION' AND IS_DETERMINISTIC = 'YES' AND SQL_DATA_ACCESS IN ('NO SQL', 'READS SQL DATA')",
                                    rootSource.schema(),
                                    routine.name())
                            != null) {
                hints.put(
                        RoutineHint.DETERMINISTIC,
                        rootSource.label() + " is declared to be deterministic and to modify no data");
            }
        }
        if (startsTransactionBeforeWork) {
            hints.put(RoutineHint.BEGINS_BEFORE_WRITING, rootSource.label() + " starts a transaction");
        }
        if (!rootSource.isProcedure()) {
            // The server lets no function end a transaction or send rows.
            hints.keySet()
                    .removeAll(Set.of(
                            RoutineHint.COMMITS,
                            RoutineHint.ROLLS_BACK,
                            RoutineHint.OPAQUE,
                            RoutineHint.SENDS_RESULT_SETS));
        }
        return new RoutineHints(hints);
    }

    /** Returns the hints for a script's statements. */
    RoutineHints of(String script) throws SQLException {
        return collectHints(List.of(new ScannedSource(
                "the script", requireNonNullElse(link.queryString("SELECT DATABASE()"), ""), script, true)));
    }

    private ScannedSource loadRoutineSource(List<String> name, String schema, boolean procedure) throws SQLException {
        String home = name.size() > 1 ? name.get(0) : schema;
        String label = name.size() > 1 ? String.join(".", name) : home + "." + name.get(0);
        List<ScannedSource> found = name.size() > 2
                ? List.of()
                : link.query(
                        "SELECT ROUTINE_DEFINITION, SQL_MODE FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ? AND ROUTINE_TYPE = ?",
                        row -> readSource(label, home, row, procedure),
                        home,
                        name.get(name.size() - 1),
                        procedure ? "PROCEDURE" : "FUNCTION");
        return found.isEmpty() ? new ScannedSource(label, home, null, procedure) : found.get(0);
    }

    private ScannedSource readSource(String label, String schema, ResultSet row, boolean procedure)
            throws SQLException {
        String sql = row.getString(1);
        ScannedSource scannedSource =
                new ScannedSource(label, schema, sql == null || sql.isEmpty() ? null : sql, procedure);
        sqlModeBySource.put(scannedSource, row.getString(2));
        return scannedSource;
    }

    @Override
    protected List<ScannedSource> scan(ScannedSource scannedSource) throws SQLException {
        String mode = sqlModeBySource.getOrDefault(scannedSource, "");
        // In Oracle's syntax a call is a bare name, which cannot be told apart from many other constructs.
        if (scannedSource.sql() == null || mode.contains("ORACLE")) {
            markOpaque(
                    scannedSource,
                    scannedSource.sql() == null
                            ? "has no source that this user can read"
                            : "is written for sql_mode ORACLE");
        }
        SqlTokens sqlTokens = new SqlTokens(requireNonNullElse(scannedSource.sql(), ""), MariaDbDialect.syntax(mode));
        List<ScannedSource> named = new ArrayList<>();
        for (int i = 0; i < sqlTokens.size(); i++) {
            if (sqlTokens.at(i).kind() == SqlToken.SqlTokenKind.WORD
                    && !sqlTokens.at(i - 1).isAny(".", "@")) {
                readsClock |= sqlTokens.at(i).isAny(CLOCK_FUNCTIONS);
                scanTransactionControl(scannedSource, sqlTokens, i);
                scanResultSets(scannedSource, sqlTokens, i);
                for (List<String> table : writtenTables(sqlTokens, i)) {
                    writes = true;
                    followWrittenTable(table, scannedSource, named);
                }
            }
            if (sqlTokens.at(i).isName() && !sqlTokens.at(i - 1).is(".")) {
                followCall(scannedSource, sqlTokens, i, named);
                followView(scannedSource, sqlTokens, i, named);
            }
        }
        return named;
    }

    private void markOpaque(ScannedSource scannedSource, String why) {
        writes = true;
        if (scannedSource.isProcedure()) {
            addHint(RoutineHint.OPAQUE, scannedSource, why);
            addHint(RoutineHint.SENDS_RESULT_SETS, scannedSource, why);
        }
    }

    private void followCall(ScannedSource scannedSource, SqlTokens sqlTokens, int i, List<ScannedSource> named)
            throws SQLException {
        List<String> name = sqlTokens.qualifiedNameAt(i);
        if (sqlTokens.at(i - 1).is("CALL")) {

            named.add(loadRoutineSource(name, scannedSource.schema(), true));
        } else if (sqlTokens.at(i + 2 * name.size() - 1).is("(") && name.size() <= 2) {
            String schema = name.size() == 2 ? name.get(0) : scannedSource.schema();
            if (functionNames(schema).contains(Words.lower(name.get(name.size() - 1)))) {
                named.add(loadRoutineSource(name, schema, false));
            }
        }
    }

    /** A view may call functions, whichever kind of statement refers to the view. */
    private void followView(ScannedSource scannedSource, SqlTokens sqlTokens, int i, List<ScannedSource> named)
            throws SQLException {
        List<String> name = sqlTokens.qualifiedNameAt(i);
        boolean qualified = name.size() == 2 && sqlTokens.at(i - 1).isAny("FROM", "JOIN", "(");
        String schema = qualified ? name.get(0) : scannedSource.schema();
        Map<String, String> known = viewDefinitionsBySchema.get(schema);
        if (known == null) {
            Map<String, String> found = new HashMap<>();
            link.query(
                    "SELECT TABLE_NAME, VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = ?",
                    row -> found.put(Words.lower(row.getString(1)), row.getString(2)),
                    schema);
            viewDefinitionsBySchema.put(schema, found);
            known = found;
        }
        String view = name.get(qualified || name.get(0).equals(schema) ? Math.min(1, name.size() - 1) : 0);
        if (known.containsKey(Words.lower(view))) {
            String sql = known.get(Words.lower(view));
            named.add(new ScannedSource("view " + view, schema, sql == null || sql.isEmpty() ? null : sql, false));
        }
    }

    private List<String> functionNames(String schema) throws SQLException {
        List<String> names = functionNames.get(schema);
        if (names == null) {
            names = link.query(
                    "SELECT ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_TYPE = 'FUNCTION'",
                    row -> Words.lower(row.getString(1)),
                    schema);
            functionNames.put(schema, names);
        }
        return names;
    }

    private void scanTransactionControl(ScannedSource scannedSource, SqlTokens sqlTokens, int i) {
        SqlToken word = sqlTokens.at(i);
        boolean starts = startsStatement(sqlTokens, i);
        String upper = word.text().toUpperCase(Locale.ROOT);
        if (starts && word.is("EXECUTE")) {
            markOpaque(scannedSource, "builds SQL as it runs");
        } else if (starts && word.is("ROLLBACK") && !sqlTokens.statementHas(i, "TO")) {
            addHint(RoutineHint.ROLLS_BACK, scannedSource, "has ROLLBACK");
        } else if (sqlTokens.matchesAt(i, "START", "TRANSACTION")) {
            startsTransactionBeforeWork |= scannedSource.equals(rootSource) && startsBeforeAnyWork(sqlTokens, i);
            addHint(RoutineHint.COMMITS, scannedSource, "has START TRANSACTION, which commits");
        } else if (starts
                && word.isAny("CREATE", "DROP")
                && (sqlTokens.at(i + 1).is("TEMPORARY") || sqlTokens.at(i + 3).is("TEMPORARY"))) {
            writes = true;
            addHint(RoutineHint.USES_NON_TRANSACTIONAL_TEMP_TABLE, scannedSource, "makes a temporary table");
        } else if (starts && word.is("COMMIT")) {
            addHint(RoutineHint.COMMITS, scannedSource, "has COMMIT");
        } else if (starts
                && !sqlTokens.at(i + 1).isAny("(", "PREPARE")
                && (word.isAny(IMPLICIT_COMMIT_KEYWORDS)
                        || (word.isAny("ANALYZE", "CHECK")
                                && sqlTokens.at(i + 1).is("TABLE")))) {
            addHint(RoutineHint.COMMITS, scannedSource, "has " + upper + ", which commits");
        } else if (word.is("autocommit") && sqlTokens.at(i + 1).isAny("=", ":")) {
            addHint(RoutineHint.COMMITS, scannedSource, "sets autocommit");
        } else if (sqlTokens.matchesAt(i, "SET", "TRANSACTION")) {
            addHint(RoutineHint.NEEDS_OWN_TRANSACTION, scannedSource, "uses SET TRANSACTION");
        }
    }

    private static boolean startsBeforeAnyWork(SqlTokens sqlTokens, int start) {
        return IntStream.range(0, start)
                .noneMatch(i -> sqlTokens.at(i).is("CALL")
                        || !writtenTables(sqlTokens, i).isEmpty());
    }

    /** A statement also starts after a label, and after the conditions of a handler. */
    private static boolean startsStatement(SqlTokens sqlTokens, int i) {
        if (sqlTokens.at(i - 1).isAny(STATEMENT_STARTS) || sqlTokens.at(i - 1).is(":")) {
            return true;
        }
        for (int back = i - 2; !sqlTokens.at(back).is(";") && back > i - 40; back--) {
            if (sqlTokens.matchesAt(back - 1, "HANDLER", "FOR") || sqlTokens.matchesAt(back - 1, "SET", "STATEMENT")) {
                return true;
            }
        }
        return false;
    }

    private void scanResultSets(ScannedSource scannedSource, SqlTokens sqlTokens, int i) {
        int first = i;
        while (sqlTokens.at(first - 1).is("(")) {
            first--;
        }
        boolean query = sqlTokens.at(i).isAny("SELECT", "WITH", "VALUES")
                && startsStatement(sqlTokens, first)
                && !sqlTokens.statementHas(i, "INTO");
        if (scannedSource.isProcedure()
                && (query
                        || sqlTokens.at(i).is("RETURNING")
                        || (sqlTokens.at(i).isAny(RESULT_SET_KEYWORDS) && startsStatement(sqlTokens, i)))) {
            addHint(
                    RoutineHint.SENDS_RESULT_SETS,
                    scannedSource,
                    "has " + sqlTokens.at(i).text().toUpperCase(Locale.ROOT));
        }
    }

    /**
     * Returns the tables that the statement at this token writes. If the statement joins tables, all of them count as
     * written.
     */
    private static List<List<String>> writtenTables(SqlTokens sqlTokens, int i) {
        SqlToken verb = sqlTokens.at(i);
        boolean adds = verb.isAny("INSERT", "REPLACE") && !sqlTokens.at(i + 1).is("(");
        boolean changes = verb.isAny("UPDATE", "DELETE") && !sqlTokens.at(i - 1).isAny("FOR", "KEY", "ON");
        List<List<String>> tables = new ArrayList<>();
        for (int at = i + 1;
                (adds || changes) && !sqlTokens.at(at).isAny(";", "SET", "WHERE", "VALUES", "SELECT");
                at++) {
            boolean modifier = sqlTokens
                    .at(at)
                    .isAny("INTO", "FROM", "IGNORE", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK");
            if (sqlTokens.at(at).isName() && !modifier && !sqlTokens.at(at - 1).is(".")) {
                tables.add(sqlTokens.qualifiedNameAt(at));
                if (adds) {
                    break;
                }
            }
        }
        return tables;
    }

    private void followWrittenTable(List<String> name, ScannedSource scannedSource, List<ScannedSource> named)
            throws SQLException {
        String schema = name.size() > 1 ? name.get(0) : scannedSource.schema();
        String table = name.get(Math.min(1, name.size() - 1));
        if (!tablesSeen.add(List.of(schema, table))) {
            return;
        }
        String engine = link.queryString(
                "SELECT COALESCE(IF(e.TRANSACTIONS = 'YES', '', t.ENGINE), 'VIEW') FROM information_schema.TABLES t"
                        + " LEFT JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE WHERE t.TABLE_SCHEMA = ? AND t.TABLE_NAME = ?",
                schema,
                table);
        if ("VIEW".equals(engine)) {
            SqlTokens view = new SqlTokens(
                    requireNonNullElse(
                            link.queryString(
                                    "SELECT VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                                    schema,
                                    table),
                            ""),
                    MariaDbDialect.SYNTAX);
            for (int i = 0; i < view.size(); i++) {
                if (view.qualifiedNameAt(i).size() == 2 && !view.at(i - 1).is(".")) {
                    followWrittenTable(view.qualifiedNameAt(i), scannedSource, named);
                }
            }
        } else if (engine != null) {
            if (!engine.isEmpty()) {
                addHint(
                        RoutineHint.WRITES_WITHOUT_ROLLBACK,
                        scannedSource,
                        "writes the " + engine + " table " + table + ", which cannot roll back");
            }
            named.addAll(link.query(
                    "SELECT ACTION_STATEMENT, SQL_MODE, TRIGGER_NAME FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ?",
                    row -> readSource("trigger " + row.getString(3), schema, row, false),
                    schema,
                    table));
        }
    }
}
