package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.hint.SourceHintCollector;
import io.github.callpipe.internal.dialect.postgresql.text.PgTextCodec;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.SqlToken;
import io.github.callpipe.internal.sql.SqlTokens;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Scans a routine's source for anything that depends on transaction boundaries. A commit that the scan misses fails
 * safely at run time.
 */
final class PgHints extends SourceHintCollector {
    private static final Set<String> TRANSACTION_SCOPED_FUNCTIONS = Set.of(
            "pg_notify",
            "set_config",
            "pg_advisory_xact_lock",
            "pg_advisory_xact_lock_shared",
            "pg_try_advisory_xact_lock",
            "pg_try_advisory_xact_lock_shared");

    private static final String[] WRITE_KEYWORDS = {
        "INSERT",
        "UPDATE",
        "DELETE",
        "MERGE",
        "TRUNCATE",
        "CREATE",
        "DROP",
        "ALTER",
        "COPY",
        "REFRESH",
        "GRANT",
        "REVOKE",
        "EXECUTE"
    };

    /** These functions return the same time for the whole of a transaction. */
    private static final String[] CLOCK_FUNCTIONS = {
        "now",
        "transaction_timestamp",
        "CURRENT_TIMESTAMP",
        "CURRENT_TIME",
        "CURRENT_DATE",
        "LOCALTIME",
        "LOCALTIMESTAMP"
    };

    private static final Set<String> PRIVILEGE_SETTINGS =
            Set.of("role", "session_authorization", "transaction_read_only", "default_transaction_read_only");

    private static final Pattern INTO_KEYWORD = Pattern.compile("(?i)\\binto\\b");

    private final TrackedConnection link;
    private boolean mayCommit;
    private boolean writes;
    private boolean maySendNotices;
    private boolean readsClock;
    private boolean catchesErrors;

    PgHints(TrackedConnection link) {
        this.link = link;
    }

    RoutineHints of(Routine routine) throws SQLException {
        // A cursor does not outlive a call in auto-commit mode, so a routine that returns cursors gets auto-commit only
        // for a row that turns out to need it.
        mayCommit = routine.kind() == Routine.Kind.PROCEDURE && !routine.givesCursors();
        String call = routine.path().stream().map(PostgresDialect::quoteName).collect(joining(".", "", "()"));
        Map<RoutineHint, String> hints =
                new HashMap<>(collectHints(List.of(new ScannedSource("the step", routine.schema(), call, false)))
                        .evidence());
        if (!writes && hints.isEmpty()) {
            hints.put(RoutineHint.READS_ONLY, routine.qualifiedName() + " writes nothing");
            // If several routines share the name, the weakest guarantee that any of them declares is used.
            String volatility = link.queryString(
                    "SELECT pg_catalog.max(provolatile::text) FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace WHERE nspname = ? AND proname = ?",
                    routine.schema(),
                    routine.name());
            if ("i".equals(volatility) || "s".equals(volatility)) {
                hints.put(RoutineHint.NO_SIDE_EFFECTS, routine.qualifiedName() + " is not VOLATILE");
            }
            if ("i".equals(volatility) && !readsClock) {
                hints.put(RoutineHint.DETERMINISTIC, routine.qualifiedName() + " is IMMUTABLE");
            }
        }
        return withOwnHints(new RoutineHints(hints));
    }

    private RoutineHints withOwnHints(RoutineHints routineHints) {
        RoutineHints hints = catchesErrors && writes
                ? routineHints.withCallpipeHint(RoutineHint.CATCHES_ERRORS, "it may catch errors")
                : routineHints;
        return maySendNotices ? hints.withCallpipeHint(RoutineHint.PRINTS, "it may send notices") : hints;
    }

    /** Returns the hints for a script's statements. Only the procedures that the script calls can commit. */
    RoutineHints of(String script, boolean calls) throws SQLException {
        mayCommit = calls;
        RoutineHints found = collectHints(List.of(new ScannedSource("the script", "", script, true)));
        boolean onlyReads = !writes
                && found.evidence().isEmpty()
                && !INTO_KEYWORD.matcher(script).find();
        return withOwnHints(
                onlyReads ? found.withCallpipeHint(RoutineHint.READS_ONLY, "the script writes nothing") : found);
    }

    @Override
    protected List<ScannedSource> scan(ScannedSource scannedSource) throws SQLException {
        writes |= scannedSource.sql() == null;
        maySendNotices |= scannedSource.sql() == null && !scannedSource.schema().equals("pg_catalog");
        Set<String> names = new TreeSet<>();
        scan(
                scannedSource,
                new SqlTokens(requireNonNullElse(scannedSource.sql(), ""), PostgresDialect.SYNTAX),
                names,
                true);
        if (names.isEmpty()) {
            return List.of();
        }
        String list = PgTextCodec.encode(List.copyOf(names), PgTypes.textArray(""));
        return link.query(PostgresDialect.loadSql("sources.sql"), this::readSource, list, scannedSource.schema());
    }

    /** The source of a routine in another procedural language is not scanned, and may well catch errors. */
    private ScannedSource readSource(ResultSet row) throws SQLException {
        catchesErrors |= row.getBoolean("is_in_other_language");
        return new ScannedSource(
                row.getString("nspname") + "." + row.getString("proname"),
                row.getString("nspname"),
                row.getString("source"),
                row.getBoolean("is_procedure"));
    }

    /**
     * Scans code for hints, and collects the names that it refers to.
     *
     * @param direct false for the text of an EXECUTE, which cannot end a transaction
     */
    private void scan(ScannedSource scannedSource, SqlTokens sqlTokens, Set<String> names, boolean direct) {
        boolean executing = false;
        for (int i = 0; i < sqlTokens.size(); i++) {
            SqlToken sqlToken = sqlTokens.at(i);
            executing = sqlToken.is("EXECUTE") || (executing && !sqlToken.is(";"));
            if (sqlToken.kind() == SqlToken.SqlTokenKind.STRING
                    && (sqlTokens.at(i - 1).is("DO") || sqlTokens.matchesAt(i - 3, "DO", "LANGUAGE"))) {
                scan(scannedSource, new SqlTokens(sqlToken.unquotedText(), PostgresDialect.SYNTAX), names, direct);
            } else if (executing && direct && sqlToken.kind() == SqlToken.SqlTokenKind.STRING) {
                scan(scannedSource, new SqlTokens(sqlToken.unquotedText(), PostgresDialect.SYNTAX), names, false);
            } else if (sqlToken.isName()) {
                boolean starts = sqlTokens.at(i - 1).isAny(";", "BEGIN", "THEN", "ELSE", "LOOP");
                if (starts
                        && direct
                        && mayCommit
                        && scannedSource.isProcedure()
                        && sqlToken.isAny("COMMIT", "ROLLBACK")
                        && sqlTokens.at(i + 1).isAny(";", "AND")) {
                    addHint(
                            sqlToken.is("COMMIT") ? RoutineHint.COMMITS : RoutineHint.ROLLS_BACK,
                            scannedSource,
                            sqlToken.is("COMMIT") ? "has COMMIT" : "has ROLLBACK");
                }
                catchesErrors |= sqlTokens.matchesAt(i, "EXCEPTION", "WHEN") || executesUnknownText(sqlTokens, i);
                readsClock |= sqlToken.isAny(CLOCK_FUNCTIONS);
                writes |= sqlToken.isAny(WRITE_KEYWORDS) || (starts && sqlToken.isAny("SET", "RESET"));
                if (sqlTokens.matchesAt(i, "ON", "COMMIT", "DROP")) {
                    addHint(RoutineHint.DROPS_TEMP_TABLE_ON_COMMIT, scannedSource, "uses ON COMMIT DROP");
                }
                if (sqlToken.isAny("statement_timestamp", "current_query")
                        && sqlTokens.at(i + 1).is("(")) {
                    addHint(RoutineHint.NEEDS_OWN_STATEMENT, scannedSource, "uses " + catalogName(sqlToken) + "()");
                }
                maySendNotices |= sqlToken.isAny("CREATE", "DROP", "ALTER", "TRUNCATE", "EXECUTE")
                        || (sqlToken.is("RAISE")
                                && sqlTokens.at(i + 1).isAny("DEBUG", "LOG", "INFO", "NOTICE", "WARNING"));
                if (mayPreventJournalWrites(sqlTokens, i, starts)) {
                    addHint(
                            RoutineHint.PREVENTS_JOURNAL_WRITE,
                            scannedSource,
                            "changes its role, or makes its transaction read-only");
                }
                String lasting = findTransactionScopedFeature(sqlTokens, i, starts);
                if (lasting != null) {
                    addHint(RoutineHint.NEEDS_OWN_TRANSACTION, scannedSource, "uses " + lasting);
                }
                collectReferencedName(sqlTokens, i, names);
            }
        }
    }

    /** Only the text of an EXECUTE that consists of one literal can be scanned. */
    private static boolean executesUnknownText(SqlTokens sqlTokens, int i) {
        return sqlTokens.at(i).is("EXECUTE")
                && !(sqlTokens.at(i + 1).kind() == SqlToken.SqlTokenKind.STRING
                        && sqlTokens.at(i + 2).isAny(";", "INTO", "USING", "LOOP"));
    }

    private static boolean mayPreventJournalWrites(SqlTokens sqlTokens, int i, boolean starts) {
        if (sqlTokens.matchesAt(i, "set_config", "(")) {
            return sqlTokens.at(i + 2).kind() == SqlToken.SqlTokenKind.STRING
                    && PRIVILEGE_SETTINGS.contains(
                            Words.lower(sqlTokens.at(i + 2).unquotedText()));
        }
        int what = sqlTokens.at(i + 1).isAny("LOCAL", "SESSION") ? i + 2 : i + 1;
        boolean sets = starts
                && sqlTokens.at(i).is("SET")
                && (PRIVILEGE_SETTINGS.contains(Words.lower(sqlTokens.at(what).text()))
                        || sqlTokens.at(what).isAny("AUTHORIZATION", "SESSION"));
        return sets || sqlTokens.matchesAt(i, "READ", "ONLY");
    }

    private static @Nullable String findTransactionScopedFeature(SqlTokens sqlTokens, int i, boolean starts) {
        for (String phrase : List.of("SET LOCAL", "SET CONSTRAINTS", "SET TRANSACTION", "NOTIFY")) {
            if (starts
                    && sqlTokens.matchesAt(i, phrase.split(" ", -1))
                    && !sqlTokens.at(i + 1).isAny(":", "=")) {
                return phrase;
            }
        }
        if (sqlTokens.matchesAt(i, "ON", "COMMIT") && !sqlTokens.at(i + 2).is("PRESERVE")) {
            return "ON COMMIT";
        }
        String name = catalogName(sqlTokens.at(i));
        boolean lasts = sqlTokens.at(i + 1).is("(") && TRANSACTION_SCOPED_FUNCTIONS.contains(name);
        return lasts
                        && !(name.equals("set_config")
                                && sqlTokens
                                        .at(sqlTokens.closingParenthesis(i + 1) - 1)
                                        .is("false"))
                ? name
                : null;
    }

    private static void collectReferencedName(SqlTokens sqlTokens, int i, Set<String> names) {
        int start = sqlTokens.at(i - 1).is(".") ? i - 2 : i;
        if (sqlTokens.at(i + 1).is("(")) {
            names.add((start < i ? catalogName(sqlTokens.at(start)) + "." : "") + catalogName(sqlTokens.at(i)));
        }
        if (sqlTokens.at(start - 1).isAny("INTO", "UPDATE") || sqlTokens.matchesAt(start - 2, "DELETE", "FROM")) {
            names.add("table " + catalogName(sqlTokens.at(i)));
        }
    }

    private static String catalogName(SqlToken name) {
        return name.kind() == SqlToken.SqlTokenKind.QUOTED_NAME
                ? name.unquotedText()
                : PgCatalog.lowerAscii(name.text());
    }
}
