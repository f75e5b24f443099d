package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class OutputTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void aTableOnTheJobsConnectionIsPartOfEachRowsWork(Engine engine) {
        Database database = Shell.puts(engine)
                .run("CREATE TABLE kept (N int, twice decimal(3) CHECK (twice <> 14), due date, note text)");
        Shell shell = Shell.on(folder, database.url())
                .write("in.csv", "n;Due;note;extra\n1;31.12.2024;a'\\;x\n7;;;\n100;;;\n501;;;\n5;someday;;\n6;;;\n");
        shell.run("call put --in ~/in.csv --out-table kept --rejects ~/bad.csv --commit end --checkpoint c")
                .exits(3)
                .says("no column for extra")
                .prints("");
        assertThat(database.rows("SELECT * FROM kept ORDER BY n"))
                .containsExactly("1|2|2024-12-31|a'\\", "6|12|null|null");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "6");
        assertThat(shell.read("bad.csv")).hasLineCount(5).contains("column twice of kept");
        shell.run("call put --arg n=1 --out-table nowhere").exits(2).says("nowhere");
    }

    @Test
    void aTableOnAnotherConnectionGetsWhatWasCommitted() {
        Database other = Database.fresh(Engine.MARIADB, "CREATE TABLE kept (n int, twice int CHECK (twice <> 50))");
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell shell = Shell.on(folder, database.url()).write("in.csv", Shell.numbers(40));
        String line = "call put --in ~/in.csv --commit 10 --out-table kept --out-db " + other.url();
        shell.run(line + " --checkpoint c").exits(2).says("another connection");
        shell.run(line + " --dry-run --limit 5").exits(0);
        shell.run(line).exits(1).says("Committed: rows 1 to 20");
        assertThat(other.rows("SELECT n FROM kept ORDER BY n"))
                .hasSize(20)
                .isEqualTo(database.rows("SELECT n FROM t ORDER BY n"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"json", "xlsx", "parquet"})
    void aFileIsWholeAfterAFailureAndARunWithoutACheckpointCanContinue(String format) {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url()).write("in.csv", Shell.numbers(120));
        String message = shell.run("call put --no-checkpoint --in ~/in.csv --out ~/out." + format)
                .exits(1)
                .err();
        assertThat(shell.run("script --sql '' --counts '' --in ~/out." + format)
                        .exits(0)
                        .out())
                .hasLineCount(100)
                .endsWith("99,198\n");
        shell.write("in.csv", Shell.numbers(120).replace("100", "1001"))
                .run(message.substring(message.lastIndexOf("callpipe call") + "callpipe".length()))
                .exits(0);
        String rest = format.equals("json") ? "out.json" : "out-from-100." + format;
        assertThat(shell.run("script --sql '' --counts '' --in ~/" + rest)
                        .exits(0)
                        .out())
                .contains("1001,2002")
                .endsWith("120,240\n");
    }

    @Test
    void aNumberInDoubtStaysSoWhenItsRejectIsFedBack() {
        Shell shell = Shell.on(folder, "demo");
        String line = "call shop.round_up --arg pack=1 --in ";
        shell.run(line + "- --rejects ~/bad.csv", "sku;qty\nMUG;2.000\n").exits(3);
        shell.run(line + "~/bad.csv").exits(1).says("--locale");
        shell.run(line + "~/bad.csv --locale de").exits(0).prints("sku,qty\nMUG,2000\n");
    }

    @Test
    void csvIsExactUnlessItIsToBeSafe() {
        Shell shell = Shell.on(folder, "demo");
        String input = "a,b\n=1+1,-5\n@x,-x\n";
        shell.run("script --sql '' --counts '' --in -", input).exits(0).prints(input);
        shell.run("script --sql '' --counts '' --in - --spreadsheet-safe", input)
                .exits(0)
                .prints("a,b\n'=1+1,-5\n'@x,'-x\n");
    }
}
