package io.github.callpipe;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Firebird;
import io.github.callpipe.testkit.Sql;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Firebird's calls share a block only where they give what single calls would, each with its own commit. */
@Tag("server")
class FirebirdBatchingTest {
    private static final int ROWS = 30;

    private final List<String> notes = new ArrayList<>();
    private final List<Row> rejects = new ArrayList<>();

    /** @param setup statements with a slash between them */
    private static Sql database(String setup, String body) {
        Sql sql = Firebird.fresh("CREATE EXCEPTION refused 'no'");
        sql.run(setup.split(" / ", -1));
        sql.run("CREATE PROCEDURE put(n INT) AS BEGIN " + body + " END");
        return sql;
    }

    private Summary put(Callpipe callpipe) {
        return TestCall.of(callpipe, "put")
                .messages(notes::add)
                .rejects(rejects::add)
                .run(IntStream.rangeClosed(1, ROWS)
                        .mapToObj(n -> Map.of("n", n))
                        .toList());
    }

    private void assertGoesSingly(Summary summary, String reason) {
        assertThat(notes).anySatisfy(note -> assertThat(note).contains("one at a time", reason));
        assertThat(summary.commits()).isGreaterThanOrEqualTo(ROWS - rejects.size());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        CREATE TABLE t (n INT, v BIGINT)                                        | INSERT INTO t VALUES (:n, CURRENT_TRANSACTION);
        CREATE TABLE t (n INT, v BIGINT)                                        | INSERT INTO t VALUES (:n, RDB$GET_CONTEXT('SYSTEM', 'TRANSACTION_ID'));
        CREATE TABLE t (n INT, v BIGINT DEFAULT current_transaction)            | INSERT INTO t (n) VALUES (:n);
        CREATE DOMAIN d BIGINT DEFAULT CURRENT_TRANSACTION / CREATE TABLE t (n INT, v d) | INSERT INTO t (n) VALUES (:n);
        CREATE TABLE t (n INT, v BIGINT)                                        | INSERT INTO t (n) VALUES (:n); UPDATE t SET v = RDB$RECORD_VERSION WHERE n = :n;
        CREATE TABLE t (n INT, v BIGINT)                                        | INSERT INTO t SELECT :n, MAX(MON$TRANSACTION_ID) FROM MON$TRANSACTIONS;
        """)
    void eachCallHasATransactionOfItsOwn(String setup, String body) {
        Sql sql = database(setup, body);
        put(Callpipe.on(sql.dataSource()));
        assertThat(sql.rows("SELECT COUNT(DISTINCT v) FROM t")).containsExactly(String.valueOf(ROWS));
    }

    @Test
    void theClockAdvancesFromCallToCall() {
        // Each call outlasts a tick of the clock, so that no two single calls can begin at the same time.
        Sql sql = database(
                "CREATE TABLE t (n INT, v TIMESTAMP DEFAULT CURRENT_TIMESTAMP, ended TIMESTAMP)",
                "INSERT INTO t (n, ended) VALUES (:n, DATEADD(3 MILLISECOND TO CAST('NOW' AS TIMESTAMP)));"
                        + " WHILE (CAST('NOW' AS TIMESTAMP) < (SELECT MAX(ended) FROM t)) DO n = n;");
        put(Callpipe.on(sql.dataSource()));
        assertThat(sql.rows("SELECT COUNT(DISTINCT v) FROM t")).containsExactly(String.valueOf(ROWS));
    }

    @ParameterizedTest
    @ValueSource(strings = {"CURRENT_TIMESTAMP", "current_time", "CURRENT_DATE", "LOCALTIME", "LOCALTIMESTAMP"})
    void eachNameOfTheClockIsFound(String clock) {
        Sql sql = database("CREATE TABLE t (v VARCHAR(40))", "INSERT INTO t VALUES (" + clock + ");");
        assertGoesSingly(put(Callpipe.on(sql.dataSource())), "PUT reads the clock");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        CREATE DOMAIN d DATE DEFAULT CURRENT_DATE / CREATE TABLE t (n INT, v d)       | INSERT INTO t (n) VALUES (:n);
        CREATE DOMAIN d DATE CHECK (VALUE < CURRENT_DATE) / CREATE TABLE t (v DATE)   | INSERT INTO t VALUES (CAST('2001-01-01' AS d));
        CREATE TABLE t (v DATE CHECK (v < CURRENT_DATE))                              | INSERT INTO t VALUES ('2001-01-01');
        CREATE TABLE t (v DATE, w COMPUTED BY (CURRENT_DATE))                         | UPDATE t SET v = w;
        CREATE TABLE t (v DATE) / CREATE VIEW w AS SELECT CURRENT_DATE v FROM t       | INSERT INTO t SELECT v FROM w;
        CREATE TABLE t (v DATE) / CREATE TRIGGER g FOR t BEFORE INSERT AS BEGIN NEW.v = CURRENT_DATE; END | INSERT INTO t VALUES (NULL);
        CREATE PROCEDURE p(v DATE = CURRENT_DATE) AS BEGIN END                        | EXECUTE PROCEDURE p;
        CREATE FUNCTION f(v DATE = CURRENT_DATE) RETURNS INT AS BEGIN RETURN 1; END   | n = f();
        CREATE DOMAIN d DATE / CREATE PROCEDURE p(v d = CURRENT_DATE) AS BEGIN END    | EXECUTE PROCEDURE p;
        CREATE DOMAIN d DATE DEFAULT CURRENT_DATE / CREATE PROCEDURE p AS DECLARE v d; BEGIN END | EXECUTE PROCEDURE p;
        CREATE PACKAGE k AS BEGIN PROCEDURE p(v DATE = CURRENT_DATE); END / CREATE PACKAGE BODY k AS BEGIN PROCEDURE p(v DATE) AS BEGIN END END | EXECUTE PROCEDURE k.p;
        """)
    void theClockIsFoundWhereverACallCanReachIt(String setup, String body) {
        assertGoesSingly(put(Callpipe.on(database(setup, body).dataSource())), "reads the clock");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        CREATE SEQUENCE s / CREATE TABLE t (n INT, v INT)              | INSERT INTO t VALUES (:n, NEXT VALUE FOR s);
        CREATE SEQUENCE s / CREATE TABLE t (n INT, v INT)              | INSERT INTO t VALUES (:n, GEN_ID(s, 1));
        CREATE TABLE t (n INT, v INT GENERATED BY DEFAULT AS IDENTITY) | INSERT INTO t (n) VALUES (:n);
        CREATE SEQUENCE s / CREATE TABLE t (n INT, v INT) / CREATE TRIGGER g FOR t BEFORE INSERT AS BEGIN NEW.v = GEN_ID(s, 1); END | INSERT INTO t (n) VALUES (:n);
        CREATE SEQUENCE s / CREATE TABLE t (n INT, v INT) / CREATE VIEW w AS SELECT GEN_ID(s, 1) v FROM RDB$DATABASE | INSERT INTO t SELECT :n, v FROM w;
        """)
    void aFailingCallDrawsOneNumber(String setup, String body) {
        Sql sql = database(setup, body + " IF (MOD(n, 7) = 0) THEN EXCEPTION refused;");
        put(Callpipe.on(sql.dataSource()));
        assertThat(rejects).hasSize(4);
        assertThat(sql.rows("SELECT COUNT(*) FROM t WHERE v = n")).containsExactly(String.valueOf(ROWS - 4));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE RDB$PROCEDURES SET RDB$PROCEDURE_SOURCE = NULL WHERE RDB$PROCEDURE_NAME = 'PUT'",
                "UPDATE RDB$TRIGGERS SET RDB$TRIGGER_SOURCE = NULL WHERE RDB$TRIGGER_NAME = 'G'"
            })
    void aSourceThatIsMissingCouldHideAnything(String removal) {
        Sql sql = database(
                "CREATE TABLE t (n INT) / CREATE TRIGGER g FOR t BEFORE INSERT AS BEGIN END",
                "INSERT INTO t VALUES (:n);");
        sql.run(removal);
        assertGoesSingly(put(Callpipe.on(sql.dataSource())), "has no source");
    }

    @ParameterizedTest
    @ValueSource(ints = {Connection.TRANSACTION_REPEATABLE_READ, Connection.TRANSACTION_SERIALIZABLE})
    void callsDoNotShareASnapshot(int isolation) throws SQLException {
        Sql sql = database("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (:n);");
        try (Connection connection = DriverManager.getConnection(sql.url())) {
            connection.setTransactionIsolation(isolation);
            assertGoesSingly(put(Callpipe.on(connection)), "snapshot");
        }
    }

    @Test
    void whatACallCannotReachDoesNotSlowIt() {
        Sql sql = database(
                "CREATE SEQUENCE s / CREATE TABLE other (id INT GENERATED BY DEFAULT AS IDENTITY, v DATE DEFAULT CURRENT_DATE)"
                        + " / CREATE TABLE parent (n INT PRIMARY KEY, twice COMPUTED BY (2 * n))"
                        + " / CREATE VIEW later AS SELECT n + 1 AS n FROM parent"
                        + " / CREATE TABLE t (n INT REFERENCES parent ON DELETE CASCADE CHECK (n > 0), v INT DEFAULT 1)",
                "INSERT INTO parent VALUES (:n); INSERT INTO t (n) SELECT MAX(n) - 1 FROM later;");
        assertThat(put(Callpipe.on(sql.dataSource())).commits()).isLessThan(ROWS / 3);
        assertThat(notes).isEmpty();
        assertThat(sql.rows("SELECT COUNT(*) FROM t")).containsExactly(String.valueOf(ROWS));
    }
}
