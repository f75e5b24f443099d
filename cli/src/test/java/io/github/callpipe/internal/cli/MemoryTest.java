package io.github.callpipe.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory does not grow with the rows. */
class MemoryTest {
    private static final int ROWS = 3_000_000;

    @TempDir
    Path folder;

    private void assertPasses(Shell shell, String line) throws Exception {
        shell.finish(shell.start(line + " --out out.csv", "-Xmx128m")).exits(0).says("3,000,000 written");
        try (Stream<String> lines = Files.lines(folder.resolve("out.csv"))) {
            assertThat(lines.count()).isEqualTo(ROWS + 1);
        }
        assertThat(folder.resolve("tmp")).isEmptyDirectory();
    }

    @Test
    void threeMillionRowsInOneTransaction() throws Exception {
        Database database =
                Database.fresh(Engine.POSTGRESQL, "CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql RETURN 2 * n");
        assertPasses(
                Shell.on(folder, database.url()).write("in.csv", Shell.numbers(ROWS)),
                "call twice --in in.csv --commit end");
    }

    @ParameterizedTest
    @ValueSource(strings = {"csv.gz", "json", "jsonl", "xlsx", "parquet"})
    void aMillionRowsOfEachFormat(String format) throws Exception {
        Shell shell = Shell.on(
                folder,
                Database.fresh(Engine.POSTGRESQL, "CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql RETURN 2 * n")
                        .url());
        String query = "SELECT n, md5(n::text) AS s, current_date + n % 1000 AS day FROM generate_series(1, 1000000) n";
        shell.finish(shell.start("call twice --query '" + query + "' --out rows." + format, "-Xmx256m"))
                .exits(0)
                .says("1,000,000 written");
        shell.finish(shell.start("call twice --from-row 1000000 --in rows." + format, "-Xmx256m"))
                .exits(0);
        assertThat(shell.read("stdout")).hasLineCount(2).endsWith(",2000000,2000000\n");
    }

    @ParameterizedTest
    @EnumSource
    void threeMillionRowsFromOneCall(Engine engine) throws Exception {
        Database database = Database.fresh(
                engine,
                engine.pick(
                        "CREATE FUNCTION many(n int) RETURNS TABLE (i int, s text) LANGUAGE sql AS 'SELECT g, ''row '' || g FROM generate_series(1, n) g'",
                        "CREATE PROCEDURE many(n int) SELECT seq AS i, CONCAT('row ', seq) AS s FROM seq_1_to_3000000 WHERE seq <= n"));
        assertPasses(Shell.on(folder, database.url()).write("in.csv", "n\n0\n" + ROWS + "\n"), "call many --in in.csv");
    }
}
