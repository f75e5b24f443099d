package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.SourceWalk;
import io.github.callpipe.internal.dialect.postgresql.text.PgText;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Token;
import io.github.callpipe.io.Source;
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
final class PgHints extends SourceWalk {
    private static final Set<String> UNTIL_THE_END = Set.of(
            "pg_notify",
            "set_config",
            "pg_advisory_xact_lock",
            "pg_advisory_xact_lock_shared",
            "pg_try_advisory_xact_lock",
            "pg_try_advisory_xact_lock_shared");

    private static final String[] WRITERS = {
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
    private static final String[] CLOCKS = {
        "now",
        "transaction_timestamp",
        "CURRENT_TIMESTAMP",
        "CURRENT_TIME",
        "CURRENT_DATE",
        "LOCALTIME",
        "LOCALTIMESTAMP"
    };

    private static final Set<String> OF_PRIVILEGES =
            Set.of("role", "session_authorization", "transaction_read_only", "default_transaction_read_only");

    private static final Pattern MAKES_TABLE = Pattern.compile("(?i)\\binto\\b");

    private final Link link;
    private boolean mayCommit;
    private boolean writes;
    private boolean prints;
    private boolean readsClock;

    PgHints(Link link) {
        this.link = link;
    }

    Hints of(Routine routine) throws SQLException {
        // A cursor does not outlive a call in auto-commit mode, so a routine that returns cursors gets auto-commit only
        // for a row that turns out to need it.
        mayCommit = routine.kind() == Routine.Kind.PROCEDURE && !routine.givesCursors();
        String call = routine.path().stream().map(PostgresDialect::name).collect(joining(".", "", "()"));
        Map<Hint, String> hints = new HashMap<>(walk(List.of(new Source("the step", routine.schema(), call, false)))
                .evidence());
        if (!writes && hints.isEmpty()) {
            hints.put(Hint.READS_ONLY, routine.qualifiedName() + " writes nothing");
            // If several routines share the name, the weakest guarantee that any of them declares is used.
            String volatility = link.text(
                    "SELECT pg_catalog.max(provolatile::text) FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace WHERE nspname = ? AND proname = ?",
                    routine.schema(),
                    routine.name());
            if ("i".equals(volatility) || "s".equals(volatility)) {
                hints.put(Hint.FREE_OF_EFFECTS, routine.qualifiedName() + " is not VOLATILE");
            }
            if ("i".equals(volatility) && !readsClock) {
                hints.put(Hint.CONSTANT, routine.qualifiedName() + " is IMMUTABLE");
            }
        }
        return withPrinting(new Hints(hints));
    }

    private Hints withPrinting(Hints hints) {
        return prints ? hints.also(Hint.PRINTS, "it may send notices") : hints;
    }

    /** Returns the hints for a script's statements. Only the procedures that the script calls can commit. */
    Hints of(String script, boolean calls) throws SQLException {
        mayCommit = calls;
        Hints found = walk(List.of(new Source("the script", "", script, true)));
        boolean onlyReads = !writes
                && found.evidence().isEmpty()
                && !MAKES_TABLE.matcher(script).find();
        return withPrinting(onlyReads ? found.also(Hint.READS_ONLY, "the script writes nothing") : found);
    }

    @Override
    protected List<Source> scan(Source source) throws SQLException {
        writes |= source.sql() == null;
        prints |= source.sql() == null && !source.schema().equals("pg_catalog");
        Set<String> names = new TreeSet<>();
        scan(source, new Code(requireNonNullElse(source.sql(), ""), PostgresDialect.SYNTAX), names, true);
        if (names.isEmpty()) {
            return List.of();
        }
        String list = PgText.of(List.copyOf(names), PgTypes.textArray(""));
        return link.query(
                PostgresDialect.sql("sources.sql"),
                row -> new Source(
                        row.getString("nspname") + "." + row.getString("proname"),
                        row.getString("nspname"),
                        row.getString("source"),
                        row.getBoolean("is_procedure")),
                list,
                source.schema());
    }

    /**
     * Scans code for hints, and collects the names that it refers to.
     *
     * @param direct false for the text of an EXECUTE, which cannot end a transaction
     */
    private void scan(Source source, Code code, Set<String> names, boolean direct) {
        boolean executing = false;
        for (int i = 0; i < code.size(); i++) {
            Token token = code.at(i);
            executing = token.is("EXECUTE") || (executing && !token.is(";"));
            if (token.sort() == Token.Sort.STRING && (code.at(i - 1).is("DO") || code.reads(i - 3, "DO", "LANGUAGE"))) {
                scan(source, new Code(token.content(), PostgresDialect.SYNTAX), names, direct);
            } else if (executing && direct && token.sort() == Token.Sort.STRING) {
                scan(source, new Code(token.content(), PostgresDialect.SYNTAX), names, false);
            } else if (token.isName()) {
                boolean starts = code.at(i - 1).isAny(";", "BEGIN", "THEN", "ELSE", "LOOP");
                if (starts
                        && direct
                        && mayCommit
                        && source.isProcedure()
                        && token.isAny("COMMIT", "ROLLBACK")
                        && code.at(i + 1).isAny(";", "AND")) {
                    found(
                            token.is("COMMIT") ? Hint.COMMITS : Hint.ROLLS_BACK,
                            source,
                            token.is("COMMIT") ? "has COMMIT" : "has ROLLBACK");
                }
                readsClock |= token.isAny(CLOCKS);
                writes |= token.isAny(WRITERS) || (starts && token.isAny("SET", "RESET"));
                if (code.reads(i, "ON", "COMMIT", "DROP")) {
                    found(Hint.DROPS_AT_COMMIT, source, "uses ON COMMIT DROP");
                }
                if (token.isAny("statement_timestamp", "current_query")
                        && code.at(i + 1).is("(")) {
                    found(Hint.NEEDS_OWN_STATEMENT, source, "uses " + stored(token) + "()");
                }
                prints |= token.isAny("CREATE", "DROP", "ALTER", "TRUNCATE", "EXECUTE")
                        || (token.is("RAISE") && code.at(i + 1).isAny("DEBUG", "LOG", "INFO", "NOTICE", "WARNING"));
                if (barsJournal(code, i, starts)) {
                    found(Hint.BARS_JOURNAL, source, "changes its role, or makes its transaction read-only");
                }
                String lasting = lasting(code, i, starts);
                if (lasting != null) {
                    found(Hint.NEEDS_OWN_TRANSACTION, source, "uses " + lasting);
                }
                noteName(code, i, names);
            }
        }
    }

    private static boolean barsJournal(Code code, int i, boolean starts) {
        if (code.reads(i, "set_config", "(")) {
            return code.at(i + 2).sort() == Token.Sort.STRING
                    && OF_PRIVILEGES.contains(Words.lower(code.at(i + 2).content()));
        }
        int what = code.at(i + 1).isAny("LOCAL", "SESSION") ? i + 2 : i + 1;
        boolean sets = starts
                && code.at(i).is("SET")
                && (OF_PRIVILEGES.contains(Words.lower(code.at(what).text()))
                        || code.at(what).isAny("AUTHORIZATION", "SESSION"));
        return sets || code.reads(i, "READ", "ONLY");
    }

    private static @Nullable String lasting(Code code, int i, boolean starts) {
        for (String phrase : List.of("SET LOCAL", "SET CONSTRAINTS", "SET TRANSACTION", "NOTIFY")) {
            if (starts
                    && code.reads(i, phrase.split(" ", -1))
                    && !code.at(i + 1).isAny(":", "=")) {
                return phrase;
            }
        }
        if (code.reads(i, "ON", "COMMIT") && !code.at(i + 2).is("PRESERVE")) {
            return "ON COMMIT";
        }
        String name = stored(code.at(i));
        boolean lasts = code.at(i + 1).is("(") && UNTIL_THE_END.contains(name);
        return lasts
                        && !(name.equals("set_config")
                                && code.at(code.closing(i + 1) - 1).is("false"))
                ? name
                : null;
    }

    private static void noteName(Code code, int i, Set<String> names) {
        int start = code.at(i - 1).is(".") ? i - 2 : i;
        if (code.at(i + 1).is("(")) {
            names.add((start < i ? stored(code.at(start)) + "." : "") + stored(code.at(i)));
        }
        if (code.at(start - 1).isAny("INTO", "UPDATE") || code.reads(start - 2, "DELETE", "FROM")) {
            names.add("table " + stored(code.at(i)));
        }
    }

    private static String stored(Token name) {
        return name.sort() == Token.Sort.QUOTED_NAME ? name.content() : PgCatalog.lowerAscii(name.text());
    }
}
