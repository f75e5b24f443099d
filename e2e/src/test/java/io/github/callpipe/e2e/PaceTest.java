package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Making room for a live application. */
class PaceTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void waitsWithNoTransactionOpenWhileTheQueryGivesTrue(Engine engine) throws Exception {
        Database database = Shell.puts(engine).run("CREATE TABLE most (n int)", "INSERT INTO most VALUES (3)");
        Shell shell = Shell.on(folder, database.url()).write("in.csv", Shell.numbers(30));
        Process process = shell.start(
                "call put --in in.csv --rate 15 --pause-while 'SELECT (SELECT COUNT(*) FROM t) >= n FROM most'");
        Shell.await("it pauses", () -> shell.read("stderr").contains("Pausing"));
        assertThat(Integer.parseInt(database.value("SELECT COUNT(*) FROM t"))).isBetween(3, 29);
        // This needs a lock that any open transaction of the run would hold.
        database.run("ALTER TABLE t ADD COLUMN other int", "ALTER TABLE t DROP COLUMN other", "UPDATE most SET n = 99");
        assertThat(shell.finish(process).exits(0).says("Continuing").out()).hasLineCount(31);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--pause-while 'SELECT nonsense'|refuses the query",
                "--pause-while 'SELECT 1, 2'|one column",
                "--pause-while 'SELECT now()'|true or false",
                "--rate 0|at least"
            })
    void refusesBeforeAnyRowRuns(String flags, String cause) {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell.on(folder, database.url())
                .run("call put --arg n=1 " + flags)
                .exits(2)
                .says(cause);
        assertThat(database.rows("SELECT n FROM t")).isEmpty();
    }

    @Test
    void aFileAndATableOnAnotherConnectionTakeTheSameRows() {
        Database other = Database.fresh(Engine.MARIADB, "CREATE TABLE copy (n int, twice int)");
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url()).write("in.csv", "n\n1\n100\n");
        shell.run("call put --in ~/in.csv --out ~/out.csv --out-table copy --out-db " + other.url())
                .exits(1);
        assertThat(shell.read("out.csv")).isEqualTo("n,twice\n1,2\n");
        assertThat(other.rows("SELECT * FROM copy")).containsExactly("1|2");
    }
}
