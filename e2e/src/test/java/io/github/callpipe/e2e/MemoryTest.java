package io.github.callpipe.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.BufferedOutputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory does not grow with the rows. Without -Dcallpipe.fullSize, both the rows and the heaps are smaller. */
class MemoryTest {
    private static final int ROWS = size(1_000_000, 300_000);

    @TempDir
    Path folder;

    private static int size(int full, int small) {
        return Boolean.getBoolean("callpipe.fullSize") ? full : small;
    }

    private static String heap(int full, int small) {
        return "-Xmx" + size(full, small) + "m";
    }

    private static String written(int rows) {
        return String.format(Locale.ROOT, "%,d written", rows);
    }

    private void assertPasses(Shell shell, String line) throws Exception {
        shell.finish(shell.start(line + " --out out.csv", heap(40, 30)))
                .exits(0)
                .says(written(ROWS));
        try (Stream<String> lines = Files.lines(folder.resolve("out.csv"))) {
            assertThat(lines.count()).isEqualTo(ROWS + 1);
        }
        assertThat(folder.resolve("tmp")).isEmptyDirectory();
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aMillionRowsInOneTransaction() throws Exception {
        Database database =
                Database.fresh(Engine.POSTGRESQL, "CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql RETURN 2 * n");
        assertPasses(
                Shell.on(folder, database.url()).write("in.csv", Shell.numbers(ROWS)),
                "call twice --in in.csv --commit end");
    }

    /** No two messages are equal, and half of them differ in a word that is in no input row. */
    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aMillionRejectsWithDifferentMessages() throws Exception {
        int rows = size(1_000_000, 100_000);
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE PROCEDURE refuse(n int) LANGUAGE plpgsql AS $$ BEGIN IF n % 2 = 0 THEN RAISE 'order % is late', n; END IF;"
                        + " RAISE 'the account of % is closed', translate(n::text, '0123456789', 'abcdefghij'); END $$");
        Shell shell = Shell.on(folder, database.url()).write("in.csv", Shell.numbers(rows));

        shell.finish(shell.start("call refuse --in in.csv --rejects bad.csv --sum n --stats stats.json", heap(128, 32)))
                .exits(3);

        assertThat(Stats.of(shell.read("stats.json")).items("reject_causes", "count", "first_row"))
                .containsExactly(rows / 2 + " 1", rows / 2 + " 2");
    }

    static Stream<String> formats() {
        return Stream.of("csv.gz", "xlsx", "parquet", "json", "jsonl").limit(size(5, 3));
    }

    @ParameterizedTest
    @MethodSource("formats")
    @Execution(ExecutionMode.CONCURRENT)
    void manyRowsOfEachFormat(String format) throws Exception {
        Shell shell = Shell.on(
                folder,
                Database.fresh(Engine.POSTGRESQL, "CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql RETURN 2 * n")
                        .url());
        int rows = size(300_000, 100_000);
        String query =
                "SELECT n, md5(n::text) AS s, current_date + n % 1000 AS day FROM generate_series(1, " + rows + ") n";
        shell.finish(shell.start("call twice --query '" + query + "' --out rows." + format, heap(76, 32)))
                .exits(0)
                .says(written(rows));
        shell.finish(shell.start("call twice --from-row " + rows + " --in rows." + format, heap(76, 32)))
                .exits(0);
        assertThat(shell.read("stdout")).hasLineCount(2).endsWith(("," + 2 * rows).repeat(2) + "\n");
    }

    @ParameterizedTest
    @EnumSource
    @Execution(ExecutionMode.CONCURRENT)
    void aMillionRowsFromOneCall(Engine engine) throws Exception {
        Database database = Database.fresh(
                engine,
                engine.pick(
                        "CREATE FUNCTION many(n int) RETURNS TABLE (i int, s text) LANGUAGE sql AS 'SELECT g, ''row '' || g FROM generate_series(1, n) g'",
                        "CREATE PROCEDURE many(n int) SELECT seq AS i, CONCAT('row ', seq) AS s FROM seq_1_to_3000000 WHERE seq <= n"));
        assertPasses(Shell.on(folder, database.url()).write("in.csv", "n\n0\n" + ROWS + "\n"), "call many --in in.csv");
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void ordersOfTenLinesInNoOrder() throws Exception {
        int orders = size(100_000, 30_000);
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TYPE item AS (sku text, qty int)",
                "CREATE FUNCTION pieces(id int, lines item[]) RETURNS bigint LANGUAGE sql RETURN (SELECT sum(qty) FROM unnest(lines))");
        Shell shell = Shell.on(folder, database.url())
                .write(
                        "in.csv",
                        IntStream.range(0, orders * 10)
                                .mapToObj(n -> (orders - n / 10) + ",article " + n + ",2\n")
                                .collect(joining("", "id,sku,qty\n", "")));
        shell.finish(shell.start(
                        "call pieces --per id --fail-if ':result <> 20' --in in.csv --out out.csv", heap(128, 48)))
                .exits(0)
                .says(written(orders));
        assertThat(folder.resolve("tmp")).isEmptyDirectory();
    }

    private void assertWritten(Database database, int rows, String line, String written) throws Exception {
        assertWritten(database, rows, line, written, heap(128, 48));
    }

    private void assertWritten(Database database, int rows, String line, String written, String heap) throws Exception {
        Shell shell = Shell.on(folder, database.url()).write("in.csv", Shell.numbers(rows));
        int exit = shell.start(line + " --out out.csv", heap).waitFor();
        try (Stream<String> said = Files.lines(folder.resolve("stderr"))) {
            assertThat(said.filter(text -> !text.contains("NOTICE") && !text.startsWith("note:"))
                            .toList())
                    .singleElement()
                    .asString()
                    .contains(written + " written");
        }
        assertThat(exit).isZero();
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void wideRowsFromOneCallOnMariaDb() throws Exception {
        assertWritten(
                Database.fresh(
                        Engine.MARIADB,
                        "CREATE PROCEDURE wide(n int) SELECT REPEAT('x', " + size(200_000, 75_000)
                                + ") AS s FROM seq_1_to_1000"),
                1,
                "call wide --in in.csv",
                "1,000");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "call wide --in in.csv",
                "call opened --in in.csv",
                "script --sql '' --query 'SELECT * FROM wide(1)'"
            })
    @Execution(ExecutionMode.CONCURRENT)
    void rowsThatTurnWideOnPostgres(String line) throws Exception {
        String query = "SELECT repeat('x', CASE WHEN g > 100 THEN " + size(100_000, 40_000)
                + " ELSE 1 END) AS s FROM generate_series(1, 1400) g";
        assertWritten(
                Database.fresh(
                        Engine.POSTGRESQL,
                        "CREATE FUNCTION wide(n int) RETURNS TABLE (s text) LANGUAGE sql AS $$" + query + "$$",
                        "CREATE FUNCTION opened(n int, OUT c refcursor) LANGUAGE plpgsql AS $$ BEGIN OPEN c FOR "
                                + query + "; END $$"),
                1,
                line,
                "1,400");
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void callsThatTurnNoisy() throws Exception {
        assertWritten(
                Database.fresh(
                        Engine.POSTGRESQL,
                        "CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN"
                                + " FOR i IN 1 .. CASE WHEN n > 2000 THEN 300 ELSE 0 END LOOP RAISE NOTICE 'at %', i; END LOOP; RETURN n; END $$"),
                3000,
                "call noisy --in in.csv",
                "3,000",
                // Notices pile up for as long as the thread that takes them waits for a processor.
                "-Xmx128m");
        try (Stream<String> said = Files.lines(folder.resolve("stderr"))) {
            assertThat(said.filter(text -> text.matches("row \\d+: NOTICE: at \\d+"))
                            .distinct()
                            .count())
                    .isEqualTo(300_000);
        }
    }

    @ParameterizedTest
    @EnumSource
    @Execution(ExecutionMode.CONCURRENT)
    void aValueThatIsTooLargeForTheMemoryEndsTheRunWithAnAccount(Engine engine) throws Exception {
        Database database = Database.fresh(
                engine,
                engine.pick(
                        "CREATE FUNCTION f(n int) RETURNS text LANGUAGE sql RETURN repeat('x', CASE WHEN n = 3 THEN 60000000 ELSE 1 END)",
                        "CREATE PROCEDURE f(n int) SELECT s AS a, s AS b, s AS c, s AS d FROM (SELECT REPEAT('x', IF(n = 3, 15000000, 1)) AS s) v"));
        Shell shell = Shell.on(folder, database.url()).write("in.csv", Shell.numbers(4));
        shell.finish(shell.start("call f --in in.csv --batch 1", "-Xmx48m"))
                .exits(1)
                .says("memory", "Committed: rows 1 to 2");
    }

    @ParameterizedTest
    @EnumSource
    @Execution(ExecutionMode.CONCURRENT)
    void nineMillionBackslashes(Engine engine) {
        String value = "\\".repeat(9_000_000);
        Database database = Database.fresh(
                engine,
                "CREATE TABLE t (s " + engine.pick("text", "longtext") + ")",
                engine.pick(
                        "CREATE FUNCTION echo(s text) RETURNS text LANGUAGE sql RETURN s",
                        "CREATE FUNCTION echo(s longtext) RETURNS longtext RETURN s"));
        Shell shell = Shell.on(folder, database.url()).write("in.csv", "s\na\n" + value + "\nb\n");
        assertThat(shell.run("call echo --in ~/in.csv")
                        .exits(0)
                        .out()
                        .equals("s,result\na,a\n" + value + "," + value + "\nb,b\n"))
                .isTrue();
        shell.run("script --in ~/in.csv --sql 'INSERT INTO t VALUES (:s)' --out-table t")
                .exits(0);
        assertThat(database.rows("SELECT LENGTH(s) FROM t WHERE LENGTH(s) > 1")).containsExactly("9000000", "9000000");
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void largeBodiesAtOnceWaitOrAreTurnedAway() throws Exception {
        Database database = Database.fresh(
                Engine.POSTGRESQL, "CREATE FUNCTION size(s text) RETURNS int LANGUAGE sql RETURN length(s)");
        String body = Stream.generate(() -> "{'s':'" + "x".repeat(50_000) + "'}")
                .limit(300)
                .collect(joining(",", "[", "]"));
        try (Served served = new Served(Shell.on(folder, database.url()), "", "-Xmx128m")) {
            List<CompletableFuture<Integer>> statuses = IntStream.range(0, 10)
                    .mapToObj(i -> served.begin("/routines/size", body).thenApply(Served.Reply::status))
                    .toList();
            assertThat(statuses.stream().map(CompletableFuture::join))
                    .contains(200)
                    .isSubsetOf(200, 503);
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aWorkbookOfDistinctTexts() throws Exception {
        int rows = size(600_000, 100_000);
        try (ZipOutputStream zip = new ZipOutputStream(
                        new BufferedOutputStream(Files.newOutputStream(folder.resolve("in.xlsx"))));
                PrintWriter xml = new PrintWriter(zip, false, UTF_8)) {
            Map<String, Stream<String>> parts = Map.of(
                    "xl/workbook.xml", Stream.of("<sheets><sheet name='a' id='worksheet'/></sheets>"),
                    "xl/_rels/workbook.xml.rels",
                            Stream.of("worksheet", "sharedStrings")
                                    .map(part -> "<Relationship Id='%s' Type='/%1$s' Target='%1$s'/>".formatted(part)),
                    "xl/sharedStrings",
                            IntStream.rangeClosed(0, rows)
                                    .mapToObj(n -> "<si><t>" + (n == 0 ? "s" : "ü".repeat(300) + n) + "</t></si>"),
                    "xl/worksheet",
                            Stream.of(
                                            Stream.of("<sheetData>"),
                                            IntStream.rangeClosed(0, rows)
                                                    .mapToObj(n -> "<row><c t='s'><v>" + n + "</v></c></row>"),
                                            Stream.of("</sheetData>"))
                                    .flatMap(piece -> piece));
            for (Map.Entry<String, Stream<String>> part : parts.entrySet()) {
                zip.putNextEntry(new ZipEntry(part.getKey()));
                xml.write("<root>");
                part.getValue().forEach(xml::write);
                xml.append("</root>").flush();
            }
        }
        Shell shell = Shell.on(
                folder,
                Database.fresh(
                                Engine.POSTGRESQL,
                                "CREATE FUNCTION tail(s text) RETURNS text LANGUAGE sql RETURN substr(s, 301)")
                        .url());
        shell.finish(shell.start("call tail --in in.xlsx --from-row " + rows, heap(128, 32)))
                .exits(0);
        assertThat(shell.read("stdout")).endsWith("ü" + rows + "," + rows + "\n");
        assertThat(folder.resolve("tmp")).isEmptyDirectory();
    }
}
