package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.cli.DescriptionText;
import io.github.callpipe.internal.jobfile.report.RoutineJson;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CommandTest {
    @TempDir
    Path folder;

    private Shell demo;

    @BeforeEach
    void start() {
        demo = Shell.on(folder, "demo").write("in.csv", "sku\nLAMP\nDESK\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            cal shop.stock                                          | Did you mean call?
            call                                                    | ROUTINE
            call shop.stock --comit end                             | Did you mean --commit?
            call shop.stok --arg sku=x                              | Did you mean SHOP.STOCK?
            call shop.stock                                         | Parameter sku
            call shop.stock --in ~/none.csv                         | no such file
            call shop.stock --in ~/in.csv --arg sku                 | PARAM=VALUE
            call shop.stock --in ~/in.csv --batch 0                 | --batch must be 1
            call shop.stock --in ~/in.csv --commit often            | auto, end
            call shop.stock --in ~/in.csv --timeout soon            | seconds
            call shop.stock --in ~/in.csv --max-rejects 1           | --rejects
            call shop.stock --in ~/in.csv --rejects ~/./in.csv      | same file
            call shop.stock --in ~/in.csv --rejects ~/no/bad.csv    | no folder
            call shop.stock --in ~/in.csv --no-checkpoint --resume  | either
            call shop.stock --in ~/in.csv --db jdbc:nosuch:x        | --driver-jar
            call shop.stock --in ~/in.csv --db shop                 | names no database
            call shop.stock --in ~/in.csv --driver-jar ~/in.csv     | Cannot read the driver
            """)
    void aRefusalNamesItsCauseAndTouchesNoOutput(String line, String words) {
        demo.write("out.csv", "precious\n")
                .run(line + " --out ~/out.csv")
                .exits(2)
                .says(words);
        assertThat(demo.read("out.csv")).isEqualTo("precious\n");
    }

    @Test
    void argumentsAreNeverExpanded() {
        demo.run("call shop.stock --in - --map sku=@in.csv --result ${user.home}", "@in.csv\nLAMP\n")
                .exits(0)
                .prints("@in.csv,${user.home}\nLAMP,120\n");
    }

    @Test
    void aTableShowsControlCharactersAsText() {
        demo.run("call shop.stock --in - --format table", "note,sku\n\"a\033[2J\nb\",LAMP\n日本,DESK\n")
                .exits(0)
                .prints("""
                note           sku   result
                -------------  ----  ------
                a\\u001b[2J\\nb  LAMP     120
                日本           DESK       5
                """);
    }

    @Test
    void inputWithoutRowsMakesNoCall() {
        demo.run("call shop.stock --in -", "sku\n").exits(0).prints("sku,result\n");
        demo.run("call shop.stock --in - --in-format jsonl", "")
                .exits(0)
                .prints("")
                .says("empty");
    }

    @Test
    void aRangeTakesPartOfTheInput() {
        demo.run("call shop.round_up --in - --map qty=n --arg pack=1 --from-row 3 --limit 2", Shell.numbers(9))
                .exits(0)
                .prints("n\n3\n4\n");
    }

    @Test
    void aProbeAsksFirst() {
        demo.run("describe shop.history --probe").exits(2).says("--yes", "commits by itself");
        assertThat(demo.run("describe shop.history --json").exits(0).out()).contains("\"result_sets\": null");
        assertThat(demo.run("describe shop.history --probe --yes").exits(0).out())
                .contains("discount", "Result set 2", "qty");
    }

    @Test
    void aProbeLeavesNothing() {
        Database database = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int)",
                "CREATE PROCEDURE p(n int) BEGIN INSERT INTO t VALUES (n); SELECT seq AS wanted FROM seq_1_to_5000; END");
        assertThat(Shell.on(folder, database.url())
                        .run("describe p --probe --yes")
                        .exits(0)
                        .out())
                .contains("wanted");
        assertThat(database.rows("SELECT * FROM t")).isEmpty();
    }

    @Test
    void aClosedPortIsNamedWithoutThePassword() throws IOException {
        for (String scheme : List.of("postgresql", "mariadb")) {
            Shell.Result result = demo.run(
                            "list --db " + scheme + "://app:hunter2@127.0.0.1:" + Server.freePort() + "/x")
                    .exits(1)
                    .says("connection refused", "port");
            assertThat(result.err()).doesNotContain("hunter2").hasLineCount(2);
        }
    }

    @Test
    void aPasswordComesFromTheUrlOrTheEnvironment() {
        Database database = Database.fresh(Engine.MARIADB, "CREATE USER guarded@localhost IDENTIFIED BY 'h@nter/2'");
        database.run("GRANT ALL ON " + database.name() + ".* TO guarded@localhost");
        String url = database.url().replace("root@", "guarded@");
        assertThat(Shell.on(folder, url.replace("guarded@", "guarded:wrong-one@"))
                        .run("list")
                        .exits(1)
                        .says("28000", "CALLPIPE_PASSWORD")
                        .err())
                .doesNotContain("wrong-one");
        Shell.on(folder, url.replace("guarded@", "guarded:h@nter/2@"))
                .run("list")
                .exits(0);
        new Shell(folder, Map.of("CALLPIPE_DB", url, "CALLPIPE_PASSWORD", "h@nter/2"))
                .run("list")
                .exits(0);
        Shell.on(folder, url.replace("?sslMode=disable", ""))
                .run("list")
                .exits(1)
                .says("sslMode=disable");
    }

    @ParameterizedTest
    @EnumSource
    void everyRoutineThatComesWithTheServerCanBeDescribed(Engine engine) throws SQLException {
        try (Connection connection = Database.fresh(engine).connect();
                Session session = Callpipe.on(connection).open()) {
            List<Routine> routines = session.catalog().routines().stream()
                    .filter(Routine::system)
                    .toList();
            assertThat(routines).hasSizeGreaterThan(engine.pick(2500, 40));
            for (Routine routine : routines) {
                Description description =
                        engine == Engine.MARIADB ? session.catalog().describe(routine) : Description.of(routine);
                assertThat(DescriptionText.of(description)).contains(routine.name());
                assertThat(JsonText.parse(JsonText.pretty(RoutineJson.full(description))))
                        .isInstanceOf(Map.class);
            }
        }
    }

    @Test
    void aQuietPipeGetsItsAnswers() throws Exception {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url());
        Process process = shell.start("call put --in -");
        try (OutputStream in = process.getOutputStream()) {
            in.write("n\n1\n2\n".getBytes(StandardCharsets.UTF_8));
            in.flush();
            Shell.await("both rows are answered", () -> shell.read("stdout").equals("n,twice\n1,2\n2,4\n"));
        }
        shell.finish(process).exits(0);
    }
}
