package io.github.callpipe;

import static io.github.callpipe.Fixtures.failure;
import static io.github.callpipe.Fixtures.numbers;
import static io.github.callpipe.Fixtures.on;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What no reading of a routine's source shows. The answers are those of one call after another, each in its own transaction. */
@Tag("server")
class HiddenWorkTest {
    private final List<Row> rejects = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    private static Database behindASearchPath(String statements) {
        return Database.fresh(
                Engine.POSTGRESQL,
                "CREATE SCHEMA hidden; CREATE TABLE t (n int)",
                "CREATE FUNCTION hidden.deed(n int) RETURNS int LANGUAGE plpgsql AS $$ DECLARE x int := 0; c CURSOR FOR SELECT 1; BEGIN "
                        + statements + " RETURN x; END $$",
                "CREATE FUNCTION f(n int) RETURNS int LANGUAGE plpgsql STABLE SET search_path = hidden, public AS $$ BEGIN RETURN deed(n) + (SELECT 0 * count(*) FROM t); END $$");
    }

    @Test
    void aWriteThatStartsLateIsMadeOnce() {
        Database database = behindASearchPath(
                "IF n > 500 THEN INSERT INTO t VALUES (n); END IF; IF n = 700 THEN RAISE NOTICE 'here'; END IF;");
        TestCall.of(on(database), "f").messages(notes::add).run(numbers(1000));
        assertThat(database.value("SELECT count(*), count(DISTINCT n) FROM t")).isEqualTo("500|500");
        assertThat(notes).containsExactly("row 700: NOTICE: here");
    }

    /** Row 200 leaves something, and gives 1 if it finds it; so would row 201. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "x := length(coalesce(current_setting('app.who', true), '')); IF n = 200 THEN PERFORM set_config('app.who', 'a', true); ELSIF n = 202 THEN PERFORM set_config('app.who', '', true); END IF;",
                "x := (current_setting('jit_above_cost') = '7')::int; IF n = 200 THEN EXECUTE reverse('7 = tsoc_evoba_tij LACOL TES'); END IF;",
                "IF n IN (200, 201) THEN BEGIN OPEN c; EXCEPTION WHEN OTHERS THEN x := 1; END; END IF;",
                "IF n IN (200, 201) THEN BEGIN OPEN c; EXCEPTION WHEN OTHERS THEN x := 1; CLOSE c; END; END IF;",
                "IF n IN (200, 201) THEN BEGIN CREATE TEMP TABLE s () ON COMMIT DROP; EXCEPTION WHEN OTHERS THEN x := 1; DROP TABLE s; END; END IF;",
                "IF n > 190 THEN CREATE TEMP TABLE IF NOT EXISTS s (v int) ON COMMIT DELETE ROWS; SELECT count(*) INTO x FROM s; INSERT INTO s VALUES (1); END IF;"
            })
    void whatACallLeavesInItsTransactionDoesNotReachTheNext(String statements) {
        Database database = behindASearchPath(statements);
        assertThat(TestCall.of(on(database), "f").list(numbers(230)))
                .hasSize(230)
                .extracting(row -> row.get("result"))
                .containsOnly(0L);
        assertThat(TestCall.of(on(database), "f").dryRun().list(numbers(230)))
                .as("a dry run")
                .hasSize(230)
                .extracting(row -> row.get("result"))
                .containsOnly(0L);
    }

    @Test
    void aTableThatEachCommitEmptiesIsWatchedAfterARollbackToo() {
        Database database = behindASearchPath(
                "CREATE TEMP TABLE IF NOT EXISTS s (v int) ON COMMIT DELETE ROWS; SELECT count(*) INTO x FROM s; INSERT INTO s VALUES (1);"
                        + " IF n = 5 THEN RAISE undefined_table; END IF;");
        assertThat(TestCall.of(on(database), "f")
                        .batch(10)
                        .rejects(rejects::add)
                        .list(numbers(20)))
                .hasSize(19)
                .extracting(row -> row.get("result"))
                .containsOnly(0L);
    }

    @Test
    void aReplayInALongTransactionFindsTheCursorsThatTheFirstTryDid() {
        // Each call opens the cursor, or closes the one that it finds. The result of row 5 does not fit, so its batch
        // is rolled back.
        Database database = behindASearchPath(
                "BEGIN OPEN c; EXCEPTION WHEN OTHERS THEN x := 1; CLOSE c; END; IF n = 5 THEN x := 99; END IF;");
        List<List<String>> outputs = Stream.of(1, 3)
                .map(batch -> Fixtures.json(TestCall.of(on(database), "f")
                        .resultType("numeric(1)")
                        .commitAtEnd()
                        .batch(batch)
                        .rejects(rejects::add)
                        .list(numbers(9))))
                .toList();
        assertThat(outputs.get(1)).hasSize(8).isEqualTo(outputs.get(0));
    }

    @Test
    void aLocalSettingWhoseNameIsComputedEndsWithItsCall() {
        Database database = behindASearchPath(
                "x := length(coalesce(current_setting('app.' || 'who', true), '')); PERFORM set_config('app.' || 'who', 'a', true);");
        assertThat(TestCall.of(on(database), "f").messages(notes::add).list(numbers(40)))
                .hasSize(40)
                .extracting(row -> row.get("result"))
                .containsOnly(0L);
        assertThat(notes).isEmpty();
    }

    @Test
    void settingsThatNoCallTouchesCostNoRoundTrips() {
        Database database = behindASearchPath("x := length(current_setting('app.who', true));")
                .run(
                        "CREATE FUNCTION other() RETURNS text LANGUAGE sql AS $$ SELECT set_config('app.who', 'a', true) $$");
        assertThat(TestCall.of(on(database), "f").run(numbers(5000)).roundTrips())
                .isLessThan(100);
    }

    @Test
    void aBatchDoesNotSpendACallsTime() {
        Database database = behindASearchPath(
                "BEGIN PERFORM pg_sleep(CASE WHEN n % 5 = 0 THEN 1.6 ELSE 0.15 END); EXCEPTION WHEN query_canceled THEN x := 1; END;");
        database.run("ALTER DATABASE " + database.name() + " SET statement_timeout = 3000");
        assertThat(TestCall.of(on(database), "f").batch(50).list(numbers(11)))
                .hasSize(11)
                .extracting(row -> row.get("result"))
                .containsOnly(0L);
    }

    @Test
    void aCallThatCouldHaveMetADeadlockRunsAgainAlone() {
        Database database = behindASearchPath(
                        "INSERT INTO t VALUES (n); PERFORM pg_sleep(CASE n WHEN 5 THEN 0.2 ELSE 0 END); x := txid_current() % 1000000;")
                .findingDeadlocksAfter("200ms");
        List<Object> transactions = TestCall.of(on(database), "f").batch(10).list(numbers(10)).stream()
                .map(row -> row.get("result"))
                .toList();
        assertThat(transactions).containsOnlyOnce(transactions.get(4));
        assertThat(database.value("SELECT count(*), count(DISTINCT n) FROM t")).isEqualTo("10|10");
    }

    @Test
    void aCommitBehindAVisibleRollbackIsNotTakenForUndone() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE SCHEMA hidden; CREATE TABLE t (n int)",
                "CREATE PROCEDURE hidden.keep() LANGUAGE plpgsql AS $$ BEGIN COMMIT; END $$",
                "CREATE PROCEDURE save(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (n); IF n = 1 THEN ROLLBACK; ELSE SET search_path = hidden, public; CALL keep(); END IF; RAISE 'no'; END $$");
        TestCall.of(on(database), "save").rejects(rejects::add).run(numbers(2));
        assertThat(rejects.get(1).get("error_undone")).isEqualTo(false);
        assertThat(database.rows("SELECT n FROM t")).containsExactly("2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"InnoDB", "MyISAM", "Aria"})
    void aRejectedRowsWriteThroughAViewIsRolledBackOrOwnedUpTo(String storage) {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int) ENGINE = " + storage,
                "CREATE FUNCTION touch() RETURNS int BEGIN INSERT INTO t VALUES (1); RETURN 1; END",
                "CREATE VIEW v AS SELECT touch() AS x",
                "CREATE PROCEDURE p(n int, OUT x int) BEGIN SELECT v.x INTO x FROM v; IF n = 50 THEN SIGNAL SQLSTATE '45000'; END IF; END");
        TestCall.of(on(database), "p").rejects(rejects::add).run(numbers(60));
        boolean undone = storage.equals("InnoDB");
        assertThat(rejects).extracting(row -> row.get("error_undone")).containsExactly(undone);
        assertThat(database.rows("SELECT n FROM t")).hasSize(undone ? 59 : 60);
    }

    @Test
    void anErrorWithAWarningsStateFailsItsRow() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int, kind ENUM('a'))",
                "CREATE PROCEDURE pay(n int) BEGIN INSERT INTO t VALUES (n, 'a'); INSERT INTO t VALUES (n, IF(n % 10 = 0, 'z', 'a')); END");
        assertThat(TestCall.of(on(database), "pay")
                        .rejects(rejects::add)
                        .run(numbers(500))
                        .roundTrips())
                .isLessThan(100);
        assertThat(rejects).hasSize(50).extracting(row -> row.get("error_code")).containsOnly("01000");
        assertThat(database.value("SELECT COUNT(*) FROM t")).isEqualTo("900");
    }

    @Test
    void aHiddenWriteToAnAriaTableEndsALongTransactionAtItsRow() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int) ENGINE = Aria",
                "CREATE PROCEDURE save(n int) BEGIN EXECUTE IMMEDIATE 'INSERT INTO t VALUES (?)' USING n; IF n % 10 = 0 THEN SIGNAL SQLSTATE '45000'; END IF; END");
        List<UnaryOperator<TestCall>> promises =
                List.of(TestCall::commitAtEnd, call -> call.dryRun().commitAtEnd());
        for (UnaryOperator<TestCall> promise : promises) {
            database.run("DELETE FROM t");
            assertThat(failure(() -> promise.apply(
                                    TestCall.of(on(database), "save").rejects(rejects::add))
                            .run(numbers(300))))
                    .hasMessageContaining("cannot roll back");
            assertThat(database.rows("SELECT n FROM t")).containsExactly("1");
        }
    }

    @Test
    void readingAnAriaTableInALongTransactionReplaysNothingForAReject() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE known ENGINE = Aria SELECT 1 AS v",
                "CREATE TABLE t (n int)",
                "CREATE PROCEDURE save(n int) BEGIN IF n % 10 = 0 THEN SIGNAL SQLSTATE '45000'; END IF; INSERT INTO t SELECT n FROM known; END");
        assertThat(TestCall.of(on(database), "save")
                        .commitAtEnd()
                        .rejects(rejects::add)
                        .run(numbers(300))
                        .roundTrips())
                .isLessThan(2000);
        assertThat(database.value("SELECT COUNT(*), COUNT(DISTINCT n) FROM t")).isEqualTo("270|270");
    }

    @ParameterizedTest
    @EnumSource
    void aReplayReadsANumberAsTheFirstTryDid(Engine engine) {
        Database database = Database.fresh(
                engine,
                engine.pick(
                        "CREATE FUNCTION f(d numeric) RETURNS numeric LANGUAGE sql RETURN d",
                        "CREATE FUNCTION f(d decimal(9,3)) RETURNS decimal(9,3) RETURN d"));
        // The result that does not fit makes the batch roll back.
        assertThat(TestCall.of(on(database), "f")
                        .resultType("numeric(4,3)")
                        .rejects(rejects::add)
                        .list(Fixtures.column("d", "1.234", "1,5", "77", "1.234")))
                .extracting(row -> row.get("d"))
                .containsExactly("1.234", "1,5");
        assertThat(rejects).extracting(row -> row.get("error_row")).containsExactly(3L, 4L);
    }
}
