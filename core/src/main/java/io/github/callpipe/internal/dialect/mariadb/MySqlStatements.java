package io.github.callpipe.internal.dialect.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.shared.BadValue;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes many calls in one round trip on MySQL, which has no anonymous block to loop in. Each call is written out in one
 * multi-statement text. A savepoint precedes each call, and a statement after the call appends its values to a user
 * variable. An error stops the rest of the text.
 */
final class MySqlStatements {
    private static final String GATHERED = "@callpipe_report";

    /** The server copies the report variable whenever it grows, so the number of calls is limited. */
    private static final int MOST_CALLS = 1000;

    private final Link link;
    private final MariaCall call;
    private final Routine routine;
    private final Hints hints;
    private final MariaServer server;
    private final ResultSets sets;
    private final List<Type> given = new ArrayList<>();

    /** This is null until the first batch. */
    private @Nullable Boolean nearLastingTables;

    MySqlStatements(Link link, Invocation invocation, MariaServer server) {
        this.link = link;
        this.call = new MariaCall(invocation.routine());
        this.routine = call.flat;
        this.hints = invocation.hints();
        this.server = server;
        this.sets = MariaValues.resultSets(link);
        Stream.ofNullable(routine.returns()).forEach(given::add);
        routine.outValues().forEach(out -> given.add(out.type()));
    }

    static Batching batching(Link link, Invocation invocation) throws SQLException {
        if (invocation.hints().has(Hint.SENDS_ROWS)) {
            return Batching.impossible("on MySQL the rows of earlier calls would be lost with a failing one");
        }
        return String.valueOf(link.connection().getMetaData().getURL()).contains("allowMultiQueries=true")
                ? Batching.POSSIBLE
                : Batching.impossible(
                        "on MySQL a routine that writes can share a round trip only with allowMultiQueries=true in the URL");
    }

    /**
     * Returns whether calls can be batched. A multi-statement text cannot stop at the call that writes a
     * non-transactional table, so none is sent if the database has such a table.
     */
    boolean isSafe(Results results) throws SQLException {
        if (nearLastingTables == null) {
            nearLastingTables = link.text(MariaDbDialect.sql("lasting.sql"), routine.schema()) != null;
            if (nearLastingTables) {
                results.note(
                        "Calls go one at a time, because the database has a table without transactions, which any call might write.");
            }
        }
        return !nearLastingTables;
    }

    /** Sends as many of the calls as fit, and returns how many succeeded. */
    int run(List<@Nullable Object[]> calls, Results results) throws SQLException {
        StringBuilder sql = new StringBuilder("SET " + GATHERED + " = _binary ''");
        for (int i = 0; i < Math.min(calls.size(), MOST_CALLS) && sql.length() < server.packetBytes() / 8; i++) {
            append(sql, calls.get(i));
        }
        server.checkFits(List.of(sql.toString()), false);
        Failure failure = null;
        try (Statement statement = link.plainStatement()) {
            sets.readAll(statement, link.execute(statement, sql.toString()), rows -> {
                throw BadValue.of("the routine sent rows, which its source does not show");
            });
        } catch (SQLException e) {
            failure = undoFailedCall(e);
        }
        byte[] report = link.query(
                        "SELECT " + GATHERED + MariaValues.ALL_ROWS, row -> Optional.ofNullable(row.getBytes(1)))
                .get(0)
                .orElseThrow(() -> BadValue.of("a result is larger than the server's max_allowed_packet"));
        int made = 0;
        for (MariaReport parts = new MariaReport(new String(report, UTF_8)); parts.remain(); made++) {
            read(parts, made, results);
        }
        if (failure != null) {
            results.failed(failure);
        }
        return made;
    }

    private void append(StringBuilder sql, @Nullable Object[] arguments) {
        List<Parameter> inputs = routine.inputs();
        Function<Parameter, String> value = input -> {
            Object argument = arguments[inputs.indexOf(input)];
            return argument == null
                    ? "NULL"
                    : MariaValues.argument(input.type(), MariaScripts.string(MariaValues.text(argument)));
        };
        sql.append("; SAVEPOINT callpipe_call; ");
        inputs.stream()
                .filter(input -> input.direction().gives())
                .forEach(inOut -> sql.append("SET " + variable(inOut) + " = " + value.apply(inOut) + "; "));
        sql.append(
                call.statement(p -> p.direction().gives() ? variable(p) : value.apply(p), "@callpipe_result", false));
        sql.append(
                "; GET DIAGNOSTICS @callpipe_count = ROW_COUNT, @callpipe_warnings = NUMBER; GET DIAGNOSTICS CONDITION 1 @callpipe_code = MYSQL_ERRNO, @callpipe_message = MESSAGE_TEXT");
        sql.append("; SET " + GATHERED + " = CONCAT(" + GATHERED)
                .append(part("@callpipe_count")
                        + part("@callpipe_warnings")
                        + part("@callpipe_code")
                        + part("CONVERT(@callpipe_message USING utf8mb4)"))
                .append(routine.returns() == null ? "" : part("@callpipe_result"));
        routine.outValues().forEach(out -> sql.append(part(MariaValues.exactText(out.type(), variable(out)))));
        sql.append(')');
    }

    private static String part(String value) {
        return ", CAST(QUOTE(" + value + ") AS BINARY)";
    }

    private static String variable(Parameter out) {
        return "@callpipe_out" + out.position();
    }

    /**
     * An error that is not the row's fault is rethrown. It may have hit one of Callpipe's own statements, in which case
     * the savepoint belongs to an earlier call.
     */
    private Failure undoFailedCall(SQLException error) throws SQLException {
        Failure failure = MariaErrors.failure(error);
        MariaTransactions rules = new MariaTransactions();
        if (rules.fault(failure) != Transactions.Fault.OF_ROW || rules.isOfJob(failure) || link.isBroken(failure)) {
            throw error;
        }
        try (Statement statement = link.plainStatement()) {
            link.execute(statement, "ROLLBACK TO callpipe_call");
            return MariaStatus.of(link).keptWork(statement.getWarnings(), hints) ? failure.notUndone() : failure;
        } catch (SQLException e) {
            throw error;
        }
    }

    private void read(MariaReport parts, int index, Results results) throws SQLException {
        long count = Math.max(0, Long.parseLong(parts.text()));
        boolean warned = !parts.text().equals("0");
        String code = parts.text();
        String message = parts.text();
        Optional.ofNullable(warned ? MariaErrors.notice(Integer.parseInt(code), message) : null)
                .ifPresent(text -> results.notice(index, text));
        @Nullable Object[] values = new Object[given.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = MariaValues.read(parts.next(), given.get(i));
        }
        if (routine.returns() == null) {
            results.done(null, values, count);
        } else {
            results.done(values[0], new Object[0], 0);
        }
    }
}
