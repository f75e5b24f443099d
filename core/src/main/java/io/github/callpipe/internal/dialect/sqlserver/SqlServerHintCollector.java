package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.hint.SourceHintCollector;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.sql.SqlStatement;
import io.github.callpipe.internal.sql.SqlTokens;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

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

    /** Holds the triggers of each table, by the table's name in lower case, once some source has a write. */
    private @Nullable Map<String, List<ScannedSource>> triggers;

    private boolean writes;
    private final List<ScannedSource> withIgnoredErrors = new ArrayList<>();
    private final List<ScannedSource> withWriteAfterRollback = new ArrayList<>();
    private @Nullable ScannedSource withStrayCommit;
    private final List<ScannedSource> withCommitAfterCall = new ArrayList<>();
    private final List<ScannedSource> withRollback = new ArrayList<>();

    SqlServerHintCollector(TrackedConnection link) {
        this.link = link;
    }

    /** A function can neither write nor end a transaction. */
    RoutineHints hintsForRoutine(Routine routine) throws SQLException {
        String name = routine.qualifiedName();
        RoutineHints ofSource = routine.kind() == Routine.Kind.FUNCTION
                ? RoutineHints.NONE
                : collectHints(resolveSources(routine.path(), ""));
        RoutineHints found = ofSource.withCallpipeHint(
                RoutineHint.BATCH_MAY_END_TRANSACTION, "an error in a batch could roll back the whole transaction");
        if (found.has(RoutineHint.OPAQUE)) {
            return found.with(RoutineHint.SENDS_RESULT_SETS, name + " may return rows");
        } else if (!writes && !found.has(RoutineHint.CONTINUES_AFTER_ERROR)) {
            return found.withCallpipeHint(RoutineHint.READS_ONLY, name + " writes nothing");
        }
        return found.has(RoutineHint.SENDS_RESULT_SETS)
                ? found.with(
                        RoutineHint.NEEDS_OWN_STATEMENT,
                        name + " both writes and returns rows, which Callpipe must have before their commit")
                : found;
    }

    RoutineHints hintsForScript(List<SqlStatement> commands) throws SQLException {
        String text = commands.stream().map(SqlStatement::text).collect(Collectors.joining("\n;\n"));
        // Scripts are not batched, and their result sets are always read.
        return collectHints(List.of(new ScannedSource("the script", "", text, false)))
                .without(RoutineHint.SENDS_RESULT_SETS)
                .without(RoutineHint.CONTINUES_AFTER_ERROR);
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
                    SqlServerHintCollector::readSource,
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
        sqlTokens = scannedSource.isProcedure() ? withoutHeader(sqlTokens) : sqlTokens;
        SqlServerSourceTraits traits = new SqlServerSourceTraits(sqlTokens);
        scanTransactionControl(traits, scannedSource);
        writes |= traits.mayWrite();
        if (traits.maySendResultSets()) {
            addHint(RoutineHint.SENDS_RESULT_SETS, scannedSource, "returns rows");
        }
        if (traits.writesAfterRollback()) {
            addHint(RoutineHint.WRITES_AFTER_ROLLBACK, scannedSource, "writes after its ROLLBACK");
            withWriteAfterRollback.add(scannedSource);
        }
        if (traits.mayIgnoreErrors()) {
            withIgnoredErrors.add(scannedSource);
        }
        firstWithAnother(withWriteAfterRollback, withIgnoredErrors)
                .ifPresent(source -> addHint(
                        RoutineHint.CONTINUES_AFTER_ERROR,
                        source,
                        "writes after its ROLLBACK, and another procedure may go on after an error"));
        String afterError = traits.describeWorkAfterError();
        if (afterError != null) {
            addHint(RoutineHint.CONTINUES_AFTER_ERROR, scannedSource, afterError);
        }
        scanCommitsAfterErrors(traits, new SqlServerCommitNesting(sqlTokens), scannedSource);
        List<ScannedSource> named = findCalls(sqlTokens, scannedSource);
        if (traits.mayWrite()) {
            named.addAll(triggersOfNamedTables(sqlTokens));
        }
        return named;
    }

    /**
     * A COMMIT that ends Callpipe's transaction keeps the work of a row whose error was ignored. The error, the COMMIT
     * and a ROLLBACK that makes it a stray one may be in different procedures.
     */
    private void scanCommitsAfterErrors(
            SqlServerSourceTraits traits, SqlServerCommitNesting nesting, ScannedSource scannedSource) {
        if (nesting.commitsAfterCall()) {
            withCommitAfterCall.add(scannedSource);
        }
        if (traits.hasPhrase("ROLLBACK")) {
            withRollback.add(scannedSource);
        }
        withStrayCommit = nesting.hasStrayCommit()
                ? scannedSource
                : firstWithAnother(withCommitAfterCall, withRollback).orElse(withStrayCommit);
        if (!withIgnoredErrors.isEmpty() && withStrayCommit != null) {
            addHint(RoutineHint.CONTINUES_AFTER_ERROR, withStrayCommit, "may reach a COMMIT without a BEGIN TRAN");
        }
    }

    /** Returns the first of the sources for which the second list has some other source. */
    private static Optional<ScannedSource> firstWithAnother(List<ScannedSource> sources, List<ScannedSource> others) {
        return sources.stream()
                .filter(source -> others.stream().anyMatch(other -> !other.equals(source)))
                .findFirst();
    }

    /** The header ends at the first AS that neither follows a parameter's name nor belongs to EXECUTE AS. */
    private static SqlTokens withoutHeader(SqlTokens sqlTokens) {
        int as = sqlTokens.find(0, "AS");
        while (as < sqlTokens.size()
                && ((sqlTokens.at(as - 2).is("@") && !sqlTokens.at(as - 3).is("="))
                        || sqlTokens.at(as - 1).isAny("EXEC", "EXECUTE"))) {
            as = sqlTokens.find(as + 1, "AS");
        }
        return as == sqlTokens.size() ? sqlTokens : sqlTokens.slice(as + 1, sqlTokens.size());
    }

    private List<ScannedSource> triggersOfNamedTables(SqlTokens sqlTokens) throws SQLException {
        Map<String, List<ScannedSource>> byTable = triggers;
        if (byTable == null) {
            byTable = link
                    .query(
                            SqlResources.load(SqlServerHintCollector.class, "triggers.sql"),
                            row -> Map.entry(Words.lower(row.getString("parent")), readSource(row)))
                    .stream()
                    .collect(Collectors.groupingBy(
                            Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
            triggers = byTable;
        }
        List<ScannedSource> found = new ArrayList<>();
        for (int i = 0; i < sqlTokens.size(); i++) {
            if (sqlTokens.at(i).isName()) {
                found.addAll(byTable.getOrDefault(Words.lower(sqlTokens.at(i).unquotedText()), List.of()));
            }
        }
        return found;
    }

    private static ScannedSource readSource(ResultSet row) throws SQLException {
        return new ScannedSource(
                row.getString("home") + "." + row.getString("name"),
                row.getString("home"),
                row.getString("definition"),
                true);
    }

    private void scanTransactionControl(SqlServerSourceTraits traits, ScannedSource scannedSource) {
        boolean begins = traits.hasPhrase("BEGIN TRAN", "BEGIN TRANSACTION", "BEGIN DISTRIBUTED");
        if (traits.hasPhrase("COMMIT") && !begins) {
            addHint(RoutineHint.COMMITS, scannedSource, "has a COMMIT without a BEGIN TRAN");
        }
        if (traits.hasPhrase("ROLLBACK") && traits.hasPhrase("IMPLICIT_TRANSACTIONS OFF", "ANSI_DEFAULTS OFF")) {
            addHint(RoutineHint.COMMITS, scannedSource, "commits what it does after its ROLLBACK");
        }
        // Such a script expects the work before its BEGIN TRAN to survive its ROLLBACK.
        if (!scannedSource.isProcedure()
                && begins
                && traits.hasPhrase("ROLLBACK")
                && !traits.hasPhrase("THROW", "RAISERROR")) {
            addHint(RoutineHint.NEEDS_AUTO_COMMIT, scannedSource, "rolls back a transaction of its own");
        }
        NON_TRANSACTIONAL_PHRASES.stream()
                .filter(traits::hasPhrase)
                .forEach(phrase -> addHint(
                        RoutineHint.NEEDS_AUTO_COMMIT,
                        scannedSource,
                        "has " + phrase + ", which no transaction may precede"));
    }

    private List<ScannedSource> findCalls(SqlTokens sqlTokens, ScannedSource scannedSource) throws SQLException {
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
}
