package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Network;
import io.github.callpipe.testkit.OutsideServer;
import io.github.callpipe.testkit.Sql;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests what is particular to Transact-SQL, on the server whose address the environment gives. */
class TransactSqlTest {
    private static final String TABLE = "CREATE TABLE t (n INT PRIMARY KEY)";
    private static final String CALL = "call work --in ~/in.csv --rejects ~/bad.csv --result ''";

    @TempDir
    Path folder;

    private Sql database;

    private Shell shellWith(String body) {
        database = OutsideServer.SQLSERVER.fresh(TABLE, "CREATE PROCEDURE work @n INT AS " + body);
        return Shell.on(folder, database.url()).write("in.csv", Shell.numbers(5));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --batch 1", " --no-checkpoint"})
    void aProcedureThatRollsBackAndLogsKeepsItsLogEntryAndItsCause(String flags) {
        Shell shell = shellWith(
                "BEGIN TRY BEGIN TRAN; INSERT t VALUES (@n); IF @n = 3 THROW 50001, 'no stock', 1; COMMIT; END TRY"
                        + " BEGIN CATCH ROLLBACK; INSERT t VALUES (-@n); PRINT ERROR_MESSAGE(); PRINT 'logged'; END CATCH");
        shell.run(CALL + flags).exits(3).prints("n\n1\n2\n4\n5\n").says("row 3: no stock");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("-3", "1", "2", "4", "5");
        assertThat(shell.read("bad.csv")).contains("no stock; logged", ",false,");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --once-per n", " --batch 1 --once-per n"})
    void aLogEntryIsNotRepeatedWhereverTheConnectionIsLost(String flags) throws IOException {
        shellWith("BEGIN TRY BEGIN TRAN; INSERT t VALUES (@n); IF @n = 3 THROW 50001, 'no stock', 1; COMMIT; END TRY"
                + " BEGIN CATCH ROLLBACK; INSERT t SELECT MIN(n) - 100 FROM t; THROW; END CATCH");
        try (Network network = OutsideServer.proxyFor(database)) {
            Shell shell = Shell.on(folder, OutsideServer.urlThrough(network, database));
            String call = CALL + " --out ~/out.csv --checkpoint c" + flags;
            boolean wasCut = true;
            for (int last = 0; wasCut; last++) {
                database.run("DELETE FROM t");
                // The messages are counted from the first one that calls the procedure.
                AtomicInteger left = new AtomicInteger(last);
                AtomicBoolean hasCalled = new AtomicBoolean();
                network.decide(message -> {
                    hasCalled.compareAndSet(false, message.replace("\0", "").contains("@callpipe_result"));
                    return hasCalled.get() && left.getAndDecrement() == 0 ? Network.Fate.CUT_BEFORE : Network.Fate.PASS;
                });
                Shell.Result result = shell.run(call + " --start-over");
                wasCut = left.get() < 0;
                network.decide(message -> Network.Fate.PASS);
                if (wasCut) {
                    shell.run(call);
                } else {
                    result.exits(3);
                    assertThat(last).as("cuts").isPositive();
                }
                assertThat(database.rows("SELECT n FROM t ORDER BY n"))
                        .as("cut before message " + last)
                        .containsExactly("-99", "1", "2", "4", "5");
            }
        }
    }

    @Test
    void aDeclaredOutputDecimalNeedsItsScale() {
        database = OutsideServer.SQLSERVER.fresh(
                "CREATE PROCEDURE work @n INT, @d DECIMAL(20, 12) OUTPUT AS SET @d = 0.123456789012");
        Shell shell = Shell.on(folder, database.url()).write("in.csv", Shell.numbers(1));
        String call = "call work --in ~/in.csv --result '' --param n:in:int --param ";
        shell.run(call + "d:out:decimal").exits(2).says("without a scale");
        shell.run(call + "d:out:decimal(20,12)").exits(0).prints("n,d\n1,0.123456789012\n");
    }

    @Test
    void aProcedureStillCleansUpAfterAnError() {
        Shell shell =
                shellWith("DECLARE c CURSOR FOR SELECT 1; OPEN c; INSERT t VALUES (@n / 2); CLOSE c; DEALLOCATE c;");
        shell.run(CALL).exits(3).prints("n\n1\n2\n4\n").says("one at a time", "global cursor");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --commit 100"})
    void printIsShownWithItsRowAndNotAsAWarning(String flags) {
        Shell.Result result = shellWith("INSERT t VALUES (@n); IF @n = 4 PRINT 'fourth';")
                .run(CALL + flags)
                .exits(0);
        assertThat(result.err()).contains("row 4: fourth").doesNotContain("WARNING", "one at a time");
    }

    @Test
    void aDryRunNamesTheRowWhoseErrorEndsTheWholeBatch() {
        shellWith("INSERT t VALUES (@n); IF @n = 3 SET @n = CAST('x' + CAST(@n AS VARCHAR(9)) AS INT);")
                .run("call work --in ~/in.csv --result '' --dry-run")
                .exits(1)
                .prints("n\n1\n2\n")
                .says("row 3 (line 4) failed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"INSERT t VALUES (@n);", ""})
    void anErrorIsNotBlamedOnAnEarlierRowWhoseResultWasRefused(String write) {
        Shell shell = shellWith(
                        write
                                + " IF @n = 1 SELECT 0 AS early; IF @n = 6 SELECT 1 AS late; IF @n = 8 THROW 50001, 'no stock', 1;")
                .write("in.csv", Shell.numbers(9));
        shell.run(CALL + " --commit 4").exits(3).prints("n,early\n1,0\n2,\n3,\n4,\n5,\n7,\n9,\n");
        assertThat(shell.read("bad.csv")).contains("6,6,22000", "8,8,S0001");
        assertThat(String.join("", database.rows("SELECT n FROM t ORDER BY n")))
                .isEqualTo(write.isEmpty() ? "" : "1234579");
    }

    @Test
    void anXactAbortInABranchDoesNotHideALogEntryAfterAnError() {
        shellWith("INSERT t VALUES (@n / 2); IF @@ERROR <> 0 BEGIN ROLLBACK; INSERT t VALUES (-@n); RETURN 4; END;"
                        + " IF @n = 99 SET XACT_ABORT ON;")
                .run(CALL)
                .exits(3);
        assertThat(database.rows("SELECT n FROM t WHERE n < 0 ORDER BY n")).containsExactly("-5", "-3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --batch 1"})
    void aDoomedRowCountsAsRolledBackEvenIfAnotherBranchWouldLog(String flags) {
        Shell shell =
                shellWith("SET XACT_ABORT ON; BEGIN TRY INSERT t VALUES (@n); IF @n = 3 INSERT t VALUES (@n); END TRY"
                        + " BEGIN CATCH IF @n = 99 BEGIN ROLLBACK; INSERT t VALUES (-@n); END; END CATCH");
        shell.run(CALL + flags).exits(3).prints("n\n1\n2\n4\n5\n");
        assertThat(shell.read("bad.csv")).contains("doomed the transaction", ",true,");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --batch 1"})
    void aStrayCommitAfterAnUncaughtErrorKeepsItsRow(String flags) {
        Shell shell = shellWith("DECLARE @x INT; SET @x = 1 / (@n - 3); BEGIN TRAN; INSERT t VALUES (@n); COMMIT;"
                + " IF @n = 3 AND @@TRANCOUNT > 0 COMMIT;");
        shell.run(CALL + flags).exits(3);
        assertThat(database.rows("SELECT n FROM t")).hasSize(5);
        assertThat(shell.read("bad.csv")).contains("Msg 8134", ",false,");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "IF @n <> 3 BEGIN TRAN; INSERT t VALUES (@n); COMMIT;",
                "IF @n = 3 GOTO store; BEGIN TRAN; store: INSERT t VALUES (@n); COMMIT;",
                "BEGIN TRAN; IF @n = 3 COMMIT; INSERT t VALUES (@n); COMMIT;"
            })
    void aCommitThatIsStrayOnlyOnSomePathsKeepsItsRowToo(String rest) {
        Shell shell = shellWith("DECLARE @x INT; SET @x = 1 / (@n - 3); " + rest);
        shell.run(CALL).exits(3).says("may reach a COMMIT without a BEGIN TRAN");
        assertThat(database.rows("SELECT n FROM t")).hasSize(5);
        assertThat(shell.read("bad.csv")).contains("Msg 8134", ",false,");
    }

    @Test
    void aCalleesRollbackCanMakeACommitStray() {
        database = OutsideServer.SQLSERVER.fresh(
                TABLE,
                "CREATE PROCEDURE helper @n INT AS IF @n = 3 ROLLBACK",
                "CREATE PROCEDURE work @n INT AS BEGIN TRAN; EXEC helper @n; INSERT t VALUES (@n); COMMIT");
        Shell.on(folder, database.url())
                .write("in.csv", Shell.numbers(2))
                .run(CALL)
                .exits(0)
                .says("one at a time");
    }

    @Test
    void aHandlerStillLogsAfterAnEarlierErrorThatNothingCaught() {
        shellWith("INSERT t VALUES (@n / 2); BEGIN TRY IF @n = 3 THROW 50001, 'no stock', 1; END TRY"
                        + " BEGIN CATCH ROLLBACK; INSERT t VALUES (-@n); END CATCH")
                .run(CALL)
                .exits(3);
        assertThat(database.rows("SELECT n FROM t WHERE n < 0")).containsExactly("-3");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "EXEC logs @n; EXEC divides @n; INSERT t VALUES (-10 * @n);",
                "EXEC divides @n; EXEC logs @n; INSERT t VALUES (-10 * @n);",
                "BEGIN TRY IF @n = 3 THROW 50001, 'no stock', 1; END TRY BEGIN CATCH ROLLBACK;"
                        + " INSERT t VALUES (-@n); INSERT t VALUES (1 / (@n - 3)); INSERT t VALUES (-10 * @n); END CATCH"
            })
    void workAfterARollbackGoesOnPastAnUncaughtError(String body) {
        database = OutsideServer.SQLSERVER.fresh(
                TABLE,
                "CREATE PROCEDURE logs @n INT AS BEGIN TRY IF @n = 3 THROW 50001, 'no stock', 1; END TRY"
                        + " BEGIN CATCH ROLLBACK; INSERT t VALUES (-@n); END CATCH",
                "CREATE PROCEDURE divides @n INT AS DECLARE @x INT; SET @x = 1 / (@n - 3);",
                "CREATE PROCEDURE work @n INT AS " + body);
        Shell.on(folder, database.url())
                .write("in.csv", Shell.numbers(5))
                .run(CALL)
                .exits(3);
        assertThat(database.rows("SELECT n FROM t WHERE n IN (-3, -30) ORDER BY n"))
                .containsExactly("-30", "-3");
    }

    @Test
    void aDryRunKeepsEarlierWorkAfterAViolatedConstraint() {
        database = OutsideServer.SQLSERVER.fresh(
                "CREATE TABLE t (n INT CHECK (n <> 2))",
                "CREATE PROCEDURE work @n INT, @seen INT OUTPUT AS INSERT t VALUES (@n); SELECT @seen = COUNT(*) FROM t");
        Shell.on(folder, database.url())
                .write("in.csv", Shell.numbers(3))
                .run(CALL + " --dry-run")
                .exits(3)
                .prints("n,seen\n1,1\n3,2\n");
    }

    @Test
    void aStrayCommitInABatchLosesNothing() {
        Shell shell = shellWith(
                "SET XACT_ABORT ON; BEGIN TRAN; INSERT t VALUES (@n); COMMIT; IF @n IN (2, 4) COMMIT; IF @n = 4 THROW 50001, 'late', 1;");
        assertThat(shell.run(CALL).exits(3).prints("n\n1\n2\n3\n5\n").err()).doesNotContain("one at a time");
        assertThat(database.rows("SELECT n FROM t")).hasSize(5);
        assertThat(shell.read("bad.csv")).contains("Msg 50001: late,false");
    }

    @Test
    void aTemporaryTableOutlastsTheBlockThatFillsItFromAField() {
        Shell shell = shellWith("RETURN 0")
                .write("words.jsonl", "{\"word\":\"it's\"}\n{\"word\":\"'); DROP TABLE t --\"}\n")
                .write("job.yaml", """
                    steps:
                      - script:
                        sql: |
                          CREATE TABLE #words (word NVARCHAR(40)); INSERT INTO #words VALUES (:word)
                          GO
                          INSERT INTO t SELECT LEN(word) FROM #words; DROP TABLE #words
                    """);
        shell.run("run ~/job.yaml --in ~/words.jsonl").exits(0);
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("4", "19");
    }
}
