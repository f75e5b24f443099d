package io.github.callpipe;

import static io.github.callpipe.Fixtures.failure;
import static io.github.callpipe.Fixtures.numbers;
import static io.github.callpipe.Fixtures.on;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Routines that end transactions, and tables that have none: no row is lost, and none runs twice. */
@Tag("server")
class InnerCommitTest {
    private final List<Row> rejects = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    private List<String> rejected() {
        return rejects.stream()
                .map(row -> row.get("n") + " " + row.get("error_undone"))
                .toList();
    }

    /** Row 3 fails before its commit, and row 5 after it. */
    private static Database committing(Engine engine) {
        return Database.fresh(
                engine,
                "CREATE TABLE t (n int CHECK (n NOT IN (3, -5)))",
                engine.pick(
                        "CREATE PROCEDURE save(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n); COMMIT; INSERT INTO t VALUES (-n); END $$",
                        "CREATE PROCEDURE save(n int) BEGIN INSERT INTO t VALUES (n); COMMIT; INSERT INTO t VALUES (-n); END"));
    }

    @ParameterizedTest
    @EnumSource
    void aRejectSaysWhetherItsWorkWasUndone(Engine engine) {
        Database database = committing(engine);
        TestCall.of(on(database), "save").rejects(rejects::add).run(numbers(6));
        assertThat(rejected()).containsExactly("3 true", "5 false");
        assertThat(database.rows("SELECT n FROM t ORDER BY n"))
                .containsExactly("-6", "-4", "-2", "-1", "1", "2", "4", "5", "6");

        TestCall.of(on(database), "save").messages(notes::add).run(rejects.subList(1, 2));
        assertThat(notes).anyMatch(note -> note.contains("not run again"));
        assertThat(database.value("SELECT COUNT(*) FROM t WHERE n = 5")).isEqualTo("1");
    }

    @ParameterizedTest
    @EnumSource
    void aRowThatKeptWorkIsSkippedWhenGoingOn(Engine engine) {
        CallpipeException failure = failure(
                () -> TestCall.of(on(committing(engine)), "save").fromRow(4).run(numbers(6)));
        assertThat(failure).hasMessageContaining("Part of the work of row 5 was kept");
        assertThat(failure.nextRow()).isEqualTo(6);
    }

    @ParameterizedTest
    @EnumSource
    void aPromiseThatCannotBeKeptIsRefused(Engine engine) {
        Database database = committing(engine);
        List<UnaryOperator<TestCall>> promises =
                List.of(TestCall::commitAtEnd, TestCall::dryRun, call -> call.commitEvery(2));
        for (UnaryOperator<TestCall> promise : promises) {
            assertThat(failure(() ->
                            promise.apply(TestCall.of(on(database), "save")).run(numbers(2))))
                    .matches(CallpipeException::isRefused)
                    .hasMessageContaining("has COMMIT");
        }
        assertThat(database.rows("SELECT n FROM t")).isEmpty();
    }

    /** The commit, at row 40, is where no reading of the source finds it. */
    private static Database hiding(Engine engine) {
        return Database.fresh(engine, "CREATE TABLE t (n int)")
                .run(engine.pick(
                        new String[] {
                            "CREATE SCHEMA other",
                            "CREATE PROCEDURE other.keep() LANGUAGE plpgsql AS $$ BEGIN COMMIT; END $$",
                            "CREATE PROCEDURE save(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n);"
                                    + " IF n = 40 THEN SET search_path = other, public; CALL keep(); END IF; END $$"
                        },
                        new String[] {
                            "CREATE PROCEDURE save(n int) BEGIN INSERT INTO t VALUES (n); IF n = 40 THEN EXECUTE IMMEDIATE CONCAT('COM', 'MIT'); END IF; END"
                        }));
    }

    @ParameterizedTest
    @EnumSource
    void aHiddenCommitStillWorks(Engine engine) {
        Database database = hiding(engine);
        assertThat(TestCall.of(on(database), "save").list(numbers(60))).hasSize(60);
        assertThat(database.value("SELECT COUNT(*), COUNT(DISTINCT n) FROM t")).isEqualTo("60|60");
    }

    @ParameterizedTest
    @EnumSource
    void aHiddenCommitEndsALongTransactionWithATrueOutput(Engine engine) {
        Database database = hiding(engine);
        List<Row> output = new ArrayList<>();
        assertThat(failure(() -> TestCall.of(on(database), "save").commitAtEnd().run(numbers(60), output::add))
                        .row())
                .isEqualTo(40);
        assertThat(output.stream().map(row -> String.valueOf(row.get("n"))))
                .containsExactlyElementsOf(database.rows("SELECT n FROM t ORDER BY n"));
    }

    @Test
    void theUsualTransactionInAProcedureIsRolledBackWhole() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int CHECK (n <> -2))",
                "CREATE PROCEDURE save(n int) BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN ROLLBACK; RESIGNAL; END;"
                        + " START TRANSACTION; INSERT INTO t VALUES (n); INSERT INTO t VALUES (-n); COMMIT; END");
        TestCall.of(on(database), "save").rejects(rejects::add).run(numbers(3));
        assertThat(rejected()).containsExactly("2 true");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("-3", "-1", "1", "3");
    }

    @Test
    void aProcedureWithACursorGetsAutoCommitOnlyWhereItEndsTheTransaction() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TABLE t (n int)",
                "CREATE PROCEDURE save(n int, OUT c refcursor) LANGUAGE plpgsql AS $$ BEGIN IF n = 2 THEN ROLLBACK; RETURN; END IF;"
                        + " INSERT INTO t VALUES (n); IF n = 4 THEN COMMIT; END IF; OPEN c FOR SELECT n AS v; END $$");
        assertThat(TestCall.of(on(database), "save").rejects(rejects::add).list(numbers(5)))
                .extracting(row -> row.get("v"))
                .containsExactly(1L, 3L, 5L);
        assertThat(rejected()).containsExactly("4 false");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "3", "4", "5");
    }

    /** After such a table has been read, the server refuses every savepoint of that transaction. */
    @ParameterizedTest
    @CsvSource({"1,false", "1,true", "4,false", "4,true", "1000,false"})
    void aRoutineThatReadsAnAriaTableWorks(int every, boolean dynamic) {
        String insert = dynamic
                ? "EXECUTE IMMEDIATE 'INSERT INTO t SELECT v FROM aria WHERE v = ?' USING n"
                : "INSERT INTO t SELECT v FROM aria WHERE v = n";
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int)",
                "CREATE TABLE aria ENGINE = Aria SELECT seq AS v FROM seq_1_to_9",
                "CREATE PROCEDURE save(n int) BEGIN " + insert
                        + "; IF n = 3 THEN SIGNAL SQLSTATE '45000'; END IF; END");
        assertThat(TestCall.of(on(database), "save")
                        .commitEvery(every)
                        .rejects(rejects::add)
                        .list(numbers(6)))
                .hasSize(5);
        assertThat(rejected()).containsExactly("3 true");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "4", "5", "6");
    }

    @Test
    void aCheckpointRecordsAHiddenWriteThatCannotBeUndone() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int) ENGINE = MyISAM",
                "CREATE PROCEDURE save(n int) EXECUTE IMMEDIATE 'INSERT INTO t VALUES (?)' USING n");
        for (int rows : List.of(5, 0)) {
            assertThat(TestCall.of(on(database), "save")
                            .checkpoint("c")
                            .run(numbers(5))
                            .rowsRead())
                    .isEqualTo(rows);
        }
        assertThat(database.rows("SELECT n FROM t")).containsExactly("1", "2", "3", "4", "5");
    }

    @Test
    void aRollbackInsideLosesNoOtherRow() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int CHECK (n <> 20))",
                "CREATE PROCEDURE save(n int) BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION ROLLBACK; INSERT INTO t VALUES (n); END");
        assertThat(TestCall.of(on(database), "save").list(numbers(40))).hasSize(40);
        assertThat(database.value("SELECT COUNT(*) FROM t")).isEqualTo("39");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO log VALUES (n)",
                "INSERT INTO seen VALUES (n)",
                "INSERT INTO watched VALUES (n)",
                "EXECUTE IMMEDIATE 'INSERT INTO log VALUES (?)' USING n"
            })
    void aTableThatCannotRollBackIsFoundBehindViewsAndTriggers(String write) {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE log (n int) ENGINE = MyISAM",
                "CREATE VIEW seen AS SELECT n FROM log",
                "CREATE TABLE watched (n int)",
                "CREATE TRIGGER copy AFTER INSERT ON watched FOR EACH ROW INSERT INTO log VALUES (NEW.n)",
                "CREATE PROCEDURE save(n int) BEGIN IF n = 2 THEN SIGNAL SQLSTATE '45000'; END IF; " + write
                        + "; IF n = 4 THEN SIGNAL SQLSTATE '45000'; END IF; END");
        TestCall.of(on(database), "save").rejects(rejects::add).run(numbers(5));
        assertThat(rejected()).containsExactly("2 true", "4 false");
        assertThat(database.rows("SELECT n FROM log")).containsExactly("1", "3", "4", "5");
        assertThat(failure(() -> TestCall.of(on(database), "save").dryRun().run(numbers(1))))
                .hasMessageContaining("cannot roll back");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TEMP TABLE IF NOT EXISTS s (v int) ON COMMIT DELETE ROWS",
                "PERFORM set_config('a.b', 'c', true)",
                "SET LOCAL work_mem = '8MB'",
                "NOTIFY c",
                "PERFORM pg_advisory_xact_lock(n)"
            })
    void whatLastsUntilTheCommitGetsATransactionOfItsOwn(String statement) {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE FUNCTION helper(n int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN " + statement + "; END $$",
                "CREATE FUNCTION work(n int) RETURNS bigint LANGUAGE sql AS 'SELECT helper(n); SELECT txid_current()'");
        assertThat(TestCall.of(on(database), "work").list(numbers(5)))
                .extracting(row -> row.get("result"))
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @EnumSource
    void aRealDeadlockIsReplayed(Engine engine) throws Exception {
        Database database = Database.fresh(
                        engine,
                        "CREATE TABLE t (n int PRIMARY KEY, hits int)",
                        "INSERT INTO t VALUES (1, 0), (2, 0)",
                        "CREATE SEQUENCE arrived" + engine.pick("", " NOCACHE"),
                        engine.pick(
                                "CREATE PROCEDURE hit(k int) LANGUAGE plpgsql AS $$ BEGIN UPDATE t SET hits = hits + 1 WHERE n = k;"
                                        + " PERFORM nextval('arrived'); WHILE (SELECT last_value FROM arrived) < 2 LOOP PERFORM pg_sleep(0.01); END LOOP; END $$",
                                "CREATE PROCEDURE hit(k int) BEGIN UPDATE t SET hits = hits + 1 WHERE n = k;"
                                        + " IF NEXTVAL(arrived) = 1 THEN WHILE (SELECT next_not_cached_value FROM arrived) < 3 DO DO SLEEP(0.01); END WHILE; END IF; END"))
                .findingDeadlocksAfter("100ms");
        List<String> seen = new CopyOnWriteArrayList<>();
        Function<Object[], List<Row>> run = keys -> TestCall.of(on(database), "hit")
                .commitAtEnd()
                .messages(seen::add)
                .list(Fixtures.column("k", keys));
        CompletableFuture<List<Row>> other = CompletableFuture.supplyAsync(() -> run.apply(new Object[] {2, 1}));
        assertThat(run.apply(new Object[] {1, 2})).hasSize(2);
        assertThat(other.get()).hasSize(2);
        assertThat(seen).anyMatch(note -> note.startsWith("Replaying"));
        assertThat(database.rows("SELECT hits FROM t")).containsExactly("2", "2");
    }

    @ParameterizedTest
    @EnumSource
    void aTimeoutFailsOnlyTheCallThatRanOut(Engine engine) {

        Database database = Database.fresh(
                engine,
                "CREATE TABLE t (n int)",
                engine.pick(
                        "CREATE PROCEDURE nap(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n); PERFORM pg_sleep(CASE WHEN n = 50 THEN 60 WHEN n < 5 THEN 0.9 ELSE 0 END); END $$",
                        "CREATE PROCEDURE nap(n int) BEGIN INSERT INTO t VALUES (n); DO SLEEP(CASE WHEN n = 50 THEN 60 WHEN n < 5 THEN 0.9 ELSE 0 END); END"));
        TestCall.of(on(database), "nap")
                .timeout(Duration.ofSeconds(3))
                .rejects(rejects::add)
                .run(numbers(80));
        assertThat(rejected()).containsExactly("50 true");
        assertThat(database.value("SELECT COUNT(*), COUNT(DISTINCT n) FROM t")).isEqualTo("79|79");
    }
}
