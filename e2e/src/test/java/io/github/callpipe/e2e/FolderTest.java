package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Several files as one input, and a checkpoint that follows a folder. */
class FolderTest {
    private static final String NIGHT =
            "call put --in ~/inbox --file-field file --out ~/out.csv --rejects ~/bad.csv --checkpoint c";

    @TempDir
    Path folder;

    private Shell on(Database database) {
        return Shell.on(folder, database.url());
    }

    private Shell minus() {
        return on(Database.fresh(
                Engine.POSTGRESQL,
                "CREATE FUNCTION minus(a numeric, b numeric DEFAULT 0) RETURNS numeric LANGUAGE sql RETURN a - b"));
    }

    @Test
    void eachFileHasItsOwnHeaderSeparatorAndNumbers() {
        minus().write("in/1.csv", "a,b\n1.500,1\n")
                .write("in/2.csv", "Report\n\nB;note;A\n0,5;x;2\n1;y;1.500\n")
                .write("in/3.jsonl", "{\"b\": 1, \"a\": 7}\n")
                .write("in/4.csv", "a,b\n2.250,0\n")
                .write("in/empty.csv", "")
                .write("in/.hidden", "x")
                .write("in/5.csv.TMP", "x")
                .write("in/6.part", "x")
                .write("in/done/7.csv", "x")
                .run("call minus --in ~/in --file-field from --rejects ~/bad.jsonl")
                .exits(3)
                .prints(
                        "a,b,note,from,result\n1.500,1,,1.csv,0.500\n2,\"0,5\",x,2.csv,1.5\n7,1,,3.jsonl,6\n2.250,0,,4.csv,2.250\n");
        assertThat(Shell.on(folder, "").read("bad.jsonl"))
                .hasLineCount(1)
                .contains("\"error_row\":2,", "may be about", "\"error_file\":\"2.csv\"");
    }

    @Test
    void patternsAndRepeatedFilesComeInTheOrderOfTheirNames() {
        Shell shell = minus().write("x/b.csv", "a\n2\n")
                .write("x/a.csv", "a\n1\n")
                .write("x/y/a.csv", "a\n3\n")
                .write("x/a*.txt", "a\n4\n");
        shell.run("call minus --in ~/x/y/a.csv --in ~/x/b.csv --in ~/x/b.csv --file-field f")
                .exits(0)
                .prints("a,f,result\n2,b.csv,2\n3,y/a.csv,3\n");
        shell.run("call minus --in ~/x/**/a.csv --file-field f")
                .exits(0)
                .prints("a,f,result\n1,a.csv,1\n3,y/a.csv,3\n");
        shell.run("call minus --in ~/x/a*.txt --file-field f").exits(0).prints("a,f,result\n4,a*.txt,4\n");
        shell.write("job.yaml", "in: [x/?.csv, x/y]\nsteps: [{call: minus}]")
                .run("run ~/job.yaml")
                .exits(0)
                .prints("a,result\n1,1\n2,2\n3,3\n");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "call minus --in ~/lacks-a|2.csv has no field a",
                "call minus --in ~/lacks-b|2.csv has no field b",
                "select 'SELECT :b' --in ~/lacks-b|2.csv has no field b",
                "call minus --in ~/broken|2.xlsx",
                "call minus --in ~/lacks-a/*.tsv|matches *.tsv",
                "call minus --in ~/absent/*.csv|there is no folder",
                "call minus --in ~/lacks-a --out ~/lacks-a/out.csv|would be read as input",
                "call minus --in ~/lacks-a/1.csv --in -|standard input",
                "call minus --in ~/lacks-a/1.csv --file-field a|is a field of 1.csv",
                "call minus --times 1 --file-field f|needs files",
                "call minus --in ~/lacks-a --limit 1 --out ~/o.csv --checkpoint c|knows where to resume"
            })
    void refusesBeforeAnyRowRuns(String line, String cause) {
        Shell shell = minus().write("lacks-a/2.csv", "b\n1\n")
                .write("lacks-b/2.csv", "a\n1\n")
                .write("broken/2.xlsx", "a\n1\n");
        Stream.of("lacks-a", "lacks-b", "broken").forEach(name -> shell.write(name + "/1.csv", "a,b\n1,1\n"));
        shell.run(line).exits(2).says(cause).prints("");
    }

    @Test
    void aFailureNamesItsFileAndRejectsCanBeFedBackAmongOtherFiles() {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell shell = on(database).write("inbox/a.csv", "n\n1\n2\n").write("inbox/b.csv", "n\n3\n100\n5\n");
        shell.run("call put --in ~/inbox --no-checkpoint")
                .exits(1)
                .says(
                        "row 2 of b.csv (line 3) failed",
                        "Committed: row 1 of a.csv to row 1 of b.csv",
                        "from row 2 of b.csv",
                        "--from-row 4");
        shell.run("call put --in ~/inbox --from-row 4 --rejects ~/bad.csv")
                .exits(3)
                .prints("n,twice\n5,10\n");
        assertThat(shell.read("bad.csv"))
                .endsWith("error_raw,error_file,error_line,error_types\n100,2,45000,no hundreds,true,,b.csv,3,\n");
        shell.write("again/a.csv", shell.read("bad.csv").replace("100", "4"))
                .write("again/b.csv", "n\n6\n")
                .run("call put --in ~/again")
                .exits(0)
                .prints("n,twice\n4,8\n6,12\n");
    }

    @ParameterizedTest
    @EnumSource
    void aCheckpointDoesWhatIsNewAndRefusesAChange(Engine engine) throws IOException {
        Database database = Shell.puts(engine);
        Shell shell = on(database);
        Files.createDirectory(folder.resolve("inbox"));
        shell.run(NIGHT).exits(0);
        shell.write("inbox/b.csv", "n\n1\n100\n").run(NIGHT).exits(3);
        shell.run(NIGHT).exits(0).says("0 rows read");
        shell.write("inbox/a.csv", "N\n2\n")
                .write("inbox/b.csv", "n\r\n1\r\n100\r\n3\r\n")
                .run(NIGHT + " --parallel 2")
                .exits(0);
        for (String changed : List.of("n\n1\n101\n3\n", "n\n1\n100\n", "n\n100\n1\n3\n", "")) {
            shell.write("inbox/0.csv", "n\n4\n")
                    .write("inbox/b.csv", changed)
                    .run(NIGHT)
                    .exits(2)
                    .says("rows of b.csv that " + (changed.contains("101") ? "were rejected" : "are done")
                            + " have changed");
        }
        Files.delete(folder.resolve("inbox/b.csv"));
        shell.run(NIGHT).exits(0);
        assertThat(shell.read("out.csv")).isEqualTo("n,file,twice\n1,b.csv,2\n2,a.csv,4\n3,b.csv,6\n4,0.csv,8\n");
        assertThat(shell.read("bad.csv")).hasLineCount(2);

        // Outputs may be taken away between runs, and a file that comes back is still known.
        Files.move(folder.resolve("inbox"), folder.resolve("archive"));
        Files.createDirectory(folder.resolve("inbox"));
        Files.delete(folder.resolve("out.csv"));
        shell.run(NIGHT).exits(0);
        shell.write("inbox/b.csv", "n\n1\n100\n3\n5\n").run(NIGHT).exits(0);
        assertThat(shell.read("out.csv")).isEqualTo("n,file,twice\n5,b.csv,10\n");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "3", "4", "5");
        shell.run(NIGHT + " --start-over").exits(3);
        assertThat(shell.read("out.csv")).hasLineCount(4);
    }

    @Test
    void beforeLoopRunsEachNightAndNotAgainAfterAFailure() {
        Database database = Shell.puts(Engine.POSTGRESQL).run("CREATE TABLE nights (n int)");
        Shell shell = on(database)
                .write(
                        "job.yaml",
                        "in: inbox\nout: out.csv\ncheckpoint: c\nhooks: {before-loop: INSERT INTO nights VALUES (1)}\nsteps: [{call: put}]");
        shell.write("inbox/a.csv", "n\n1\n").run("run ~/job.yaml").exits(0);
        shell.write("inbox/b.csv", "n\n2\n100\n")
                .run("run ~/job.yaml")
                .exits(1)
                .says("row 2 of b.csv", "Committed in this run: 1 row");
        shell.write("inbox/b.csv", "n\n2\n3\n").run("run ~/job.yaml").exits(0);
        assertThat(database.value("SELECT count(*) FROM nights")).isEqualTo("2");
        assertThat(shell.read("out.csv")).isEqualTo("n,twice\n1,2\n2,4\n3,6\n");
    }

    @Test
    void aGroupEndsWithItsFileAndMayNotGrowOnceDone() {
        Shell shell = on(Database.fresh(
                Engine.POSTGRESQL, "CREATE FUNCTION total(n int[]) RETURNS int LANGUAGE sql RETURN cardinality(n)"));
        String line = "call total --in ~/inbox --per id --out ~/out.csv --checkpoint c";
        shell.write("inbox/a.csv", "id,n\n1,1\n1,2\n")
                .write("inbox/b.csv", "id,n\n1,3\n")
                .run(line)
                .exits(0);
        assertThat(shell.read("out.csv")).isEqualTo("id,n,result\n1,1,2\n1,3,1\n");
        shell.write("inbox/b.csv", "id,n\n1,3\n1,4\n").run(line).exits(2).says("row 1 of b.csv", "has grown");
    }

    @Test
    void filesKeepTheirNamesOrTheRunIsRefused() throws IOException {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell shell = on(database).write("inbox/a.csv", "n\n1\n100\n").write("b.csv", "n\n2\n");
        shell.run(NIGHT).exits(3);
        shell.run(NIGHT + " --in ~/b.csv").exits(2).says("would all count as new");
        shell.run(NIGHT + " --stats ~/inbox/stats.json").exits(2).says("would be read as input");
        shell.write("inbox/fixed.csv", shell.read("bad.csv").replace("100", "3"));
        Files.move(folder.resolve("inbox"), folder.resolve("moved"));
        shell.run(NIGHT.replace("inbox", "moved")).exits(0);
        assertThat(shell.read("out.csv")).isEqualTo("n,file,twice\n1,a.csv,2\n3,fixed.csv,6\n");
    }
}
