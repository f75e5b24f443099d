package io.github.callpipe.user;

import io.github.callpipe.Call;
import io.github.callpipe.Callpipe;
import io.github.callpipe.CallpipeException;
import io.github.callpipe.Row;
import io.github.callpipe.Summary;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/** A user's program, which PublishedTest compiles against the release. Add to it, but keep what it does. */
public final class ReleasedProgram {
    private static final String URL = "jdbc:hsqldb:mem:user;hsqldb.tx=mvcc";

    private static final List<String> SETUP = List.of(
            "CREATE TABLE t (n INT)",
            "CREATE FUNCTION add_up(a INT, b INT) RETURNS INT RETURN a + b",
            "CREATE FUNCTION pair(n INT) RETURNS INT ARRAY RETURN SEQUENCE_ARRAY(n, n + 1, 1)",
            "CREATE FUNCTION but_one(n INT) RETURNS INT RETURN NULLIF(n, 1)",
            "CREATE FUNCTION stored() RETURNS INT READS SQL DATA RETURN (SELECT COUNT(*) FROM t)",
            "CREATE FUNCTION echo(v TIMESTAMP WITH TIME ZONE) RETURNS TIMESTAMP WITH TIME ZONE RETURN v",
            """
            CREATE PROCEDURE put(n INT) MODIFIES SQL DATA BEGIN ATOMIC
              INSERT INTO t VALUES (n);
              IF n = 3 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'not three'; END IF;
            END""",
            """
            CREATE PROCEDURE sets(n INT, OUT "total" INT) READS SQL DATA DYNAMIC RESULT SETS 2 BEGIN ATOMIC
              DECLARE a CURSOR WITH RETURN FOR SELECT i AS "i", -i AS "minus" FROM (VALUES (1), (2)) v (i) WHERE i <= n;
              DECLARE b CURSOR WITH RETURN FOR SELECT 'second' AS "s" FROM (VALUES (0));
              SET "total" = 9; OPEN a; OPEN b;
            END""");

    private ReleasedProgram() {}

    public static void main(String[] arguments) throws SQLException {
        try (Connection connection = DriverManager.getConnection(URL);
                Statement statement = connection.createStatement()) {
            for (String sql : SETUP) {
                statement.execute(sql);
            }
            results(Callpipe.on(connection));
        }
        Callpipe callpipe = Callpipe.on((DataSource) Proxy.newProxyInstance(
                ReleasedProgram.class.getClassLoader(),
                new Class<?>[] {DataSource.class},
                (self, method, values) -> method.getName().equals("getConnection")
                        ? DriverManager.getConnection(URL)
                        : method.invoke(URL, values)));
        transactions(callpipe);
        failures(callpipe);
    }

    private static void results(Callpipe callpipe) {
        Row row = callpipe.call("add_up")
                .function()
                .map("a", "n")
                .arg("b", 10)
                .result("sum")
                .batch(2)
                .list(numbers(1, 2))
                .get(1);
        say("row", row.get("sum", Long.class), row.get("n"), row.entrySet());
        say(
                "by hand",
                callpipe.call("add_up")
                        .params("x:in:integer", "y:in:integer")
                        .resultType("integer")
                        .arg("x", 1)
                        .arg("y", 2)
                        .once());
        say("unnest", callpipe.call("pair").unnest().list(numbers(4, 4)));
        say("second set", callpipe.call("sets").procedure().resultSet(2).list(numbers(1, 1)));
        say("nest", callpipe.call("sets").nest("a", "b").list(numbers(1, 1)));
        say("fields", callpipe.call("sets").fields("minus").outValuesLast().list(numbers(2, 2)));
        say("keep empty", callpipe.call("sets").fields("i").keepEmpty().list(numbers(0, 0)));
        List<Row> empty = new ArrayList<>();
        say("no result", callpipe.call("but_one").noResult(empty::add).list(numbers(1, 2)), empty);
    }

    private static void transactions(Callpipe callpipe) {
        say(
                "zone",
                callpipe.call("echo")
                        .timeZone("Europe/Berlin")
                        .arg("v", "2024-01-01 12:00")
                        .once());
        callpipe.call("put").dryRun().run(numbers(1, 2));
        say("dry run", callpipe.call("stored").once());
        List<Row> output = new ArrayList<>();
        List<Row> rejects = new ArrayList<>();
        Summary summary = callpipe.call("put")
                .commitAtEnd()
                .retries(1)
                .timeout(Duration.ofMinutes(1))
                .rejects(rejects::add)
                .maxRejects(1)
                .fromRow(2)
                .run(numbers(1, 4), output::add);
        say("output", output, rejects.get(0).get("error_row"), rejects.get(0).get("error_code"));
        say(
                "summary",
                summary.rowsRead(),
                summary.rowsWritten(),
                summary.rowsRejected(),
                summary.commits(),
                summary.roundTrips() >= 3,
                summary.toString().contains("3 rows read"));
        callpipe.call("put").checkpoint("c").run(numbers(5, 6));
        List<String> messages = new ArrayList<>();
        callpipe.call("put").checkpoint("c").messages(messages::add).run(numbers(5, 6));
        say("checkpoint", callpipe.call("stored").once(), !messages.isEmpty());
        callpipe.call("put").checkpoint("c").startOver().run(numbers(5, 6));
        say("start over", callpipe.call("stored").once());
    }

    private static void failures(Callpipe callpipe) {
        failure("failed", () -> callpipe.call("put").commitEvery(2).run(numbers(1, 4)));
        failure("refused", () -> callpipe.call("missing").once());
        stop("cancelled", callpipe.call("pair"), Call::cancel);
        stop("aborted", callpipe.call("pair"), Call::abort);
    }

    private static void stop(String what, Call call, Consumer<Call> how) {
        try {
            call.commitEvery(1).run(numbers(1, 1000), row -> how.accept(call));
        } catch (CallpipeException e) {
            say(what, e.isStopped());
        }
    }

    private static void failure(String what, Runnable run) {
        try {
            run.run();
        } catch (CallpipeException e) {
            say(
                    what,
                    e.isRefused(),
                    e.isStopped(),
                    e.row(),
                    e.nextRow(),
                    e.sqlState(),
                    e.summary().rowsRead());
        }
    }

    private static List<Map<String, Integer>> numbers(int first, int last) {
        return IntStream.rangeClosed(first, last).mapToObj(n -> Map.of("n", n)).toList();
    }

    private static void say(String what, Object... values) {
        System.out.println(what + ": " + Arrays.toString(values));
    }
}
