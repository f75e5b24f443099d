package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ScriptTest {
    private static final String EACH_ROWS_OWN = "script --sql-field sql --in - --in-format jsonl --rejects ~/bad.csv";

    @TempDir
    Path folder;

    private static String scripts(String... scripts) {
        return Stream.of(scripts)
                .map(sql -> JsonText.of(Map.of("sql", sql)) + "\n")
                .collect(joining());
    }

    private static List<String> counts(Shell.Result result) {
        return result.out()
                .lines()
                .filter(line -> line.matches(".*(,\\d+){4}"))
                .map(line -> line.replaceFirst(".*?,((\\d+,){3}\\d+)$", "$1"))
                .toList();
    }

    @ParameterizedTest
    @EnumSource
    void batchedScriptsEqualSingleOnes(Engine engine) {
        Database database = Database.fresh(engine, "CREATE TABLE t (n int PRIMARY KEY, s text)");
        Shell shell = Shell.on(folder, database.url());
        String[] kinds = {
            "INSERT INTO t VALUES (%d, 'a''; é')",
            "UPDATE t SET s = 'u' WHERE n < %d -- note",
            "DELETE FROM t WHERE n = %d",
            "SELECT * FROM t WHERE n > %d",
            engine.pick(
                    "INSERT INTO t VALUES (%d, '') ON CONFLICT DO NOTHING",
                    "INSERT IGNORE INTO t VALUES (%d, ''), (1, '')")
        };
        for (int seed = 0; seed < 4; seed++) {
            Random random = new Random(seed);
            String input = scripts(Stream.generate(() -> random.nextInt(25) == 0
                            ? List.of("", "SELECT 'open", "nonsense").get(random.nextInt(3))
                            : random.ints(1 + random.nextInt(3), 0, kinds.length)
                                    .mapToObj(kind -> kinds[kind].formatted(random.nextInt(60)))
                                    .collect(joining("\n;")))
                    .limit(120)
                    .toArray(String[]::new));
            List<List<Object>> outcomes = new ArrayList<>();
            for (String batch : List.of(" --batch 1", seed % 2 == 0 ? "" : " --commit 50")) {
                database.run("DELETE FROM t");
                outcomes.add(List.of(
                        shell.run(EACH_ROWS_OWN + batch, input).exits(3).out(),
                        shell.read("bad.csv"),
                        database.rows("SELECT * FROM t ORDER BY n")));
            }
            assertThat(outcomes.get(1)).isEqualTo(outcomes.get(0));
        }
    }

    @ParameterizedTest
    @EnumSource
    void scriptsShareRoundTripsAndCountByVerb(Engine engine) {
        Shell shell = Shell.on(
                folder, Database.fresh(engine, "CREATE TABLE t (n int)").url());
        String input = scripts(IntStream.range(0, 3000)
                .mapToObj(n -> "INSERT INTO t VALUES (" + n + "), (-1); DELETE FROM t WHERE false")
                .toArray(String[]::new));
        shell.run(EACH_ROWS_OWN + " --stats ~/stats.json", input).exits(0);
        Map<?, ?> stats = (Map<?, ?>) JsonText.parse(shell.read("stats.json"));
        assertThat((Long) stats.get("round_trips")).isLessThan(150);
        assertThat(stats.get("script_inserted")).isEqualTo(6000L);
        String mixed =
                scripts("UPDATE t SET n = 9 WHERE n IN (1, 2); DELETE FROM t WHERE n = 3; SELECT * FROM t WHERE n = 9");
        assertThat(counts(shell.run(EACH_ROWS_OWN, mixed).exits(0))).containsExactly("0,2,1,3");
        assertThat(counts(shell.run(EACH_ROWS_OWN + " --single", mixed).exits(0)))
                .containsExactly("0,0,0,0");
    }

    @ParameterizedTest
    @EnumSource
    void aScriptWithItsOwnTransactionsRunsAloneAndSpoilsNoOther(Engine engine) {
        Database database = Database.fresh(engine, "CREATE TABLE t (n int CHECK (n > 0))");
        Shell shell = Shell.on(folder, database.url());
        String input = scripts(
                "INSERT INTO t VALUES (1)",
                "BEGIN; INSERT INTO t VALUES (2); COMMIT; BEGIN; INSERT INTO t VALUES (20); ROLLBACK",
                "BEGIN; INSERT INTO t VALUES (3);\nINSERT INTO t VALUES (0); COMMIT",
                "BEGIN; INSERT INTO t VALUES (4); COMMIT; INSERT INTO t VALUES (0)",
                "BEGIN; INSERT INTO t VALUES (5)",
                "INSERT INTO t VALUES (6); INSERT INTO t VALUES (0)",
                engine.pick("VACUUM t", "OPTIMIZE TABLE t"),
                "CREATE TABLE t (again int)",
                "INSERT INTO t VALUES (9)");
        shell.run(EACH_ROWS_OWN.replace("bad.csv", "bad.jsonl"), input).exits(3);
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "4", "9");
        assertThat(shell.read("bad.jsonl")
                        .lines()
                        .map(line -> (Map<?, ?>) JsonText.parse(line))
                        .map(row -> row.get("error_row") + " " + row.get("error_undone")))
                .containsExactly("3 true", "4 false", "5 true", "6 true", "8 true");
        assertThat(shell.read("bad.jsonl")).contains("statement 3, line 2", "never committed");

        database.run("DELETE FROM t");
        shell.run(EACH_ROWS_OWN + " --commit end", input).exits(1).says("row 2", "--commit auto");
        assertThat(database.rows("SELECT n FROM t")).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void boundFieldsStayValues(Engine engine) {
        Database database = Database.fresh(engine, "CREATE TABLE t (id int, s text)");
        List<String> texts = Arrays.asList("'); DROP TABLE t; --", "back\\slash\\", "\\'", ":id $$ ?", "", null);
        String input = IntStream.range(0, texts.size())
                .mapToObj(i -> "{\"id\":" + (i - 1) + ",\"The Text\":" + JsonText.of(texts.get(i)) + "}\n")
                .collect(joining());
        for (String batch : List.of("1", "9")) {
            database.run("DELETE FROM t");
            Shell.on(folder, database.url())
                    .run(
                            "script --in - --in-format jsonl --sql 'INSERT INTO t VALUES (0-:id, :the_text)' --batch "
                                    + batch,
                            input)
                    .exits(0);
            assertThat(database.rows("SELECT s FROM t ORDER BY id DESC"))
                    .isEqualTo(texts.stream().map(String::valueOf).toList());
        }
    }

    @Test
    void aFileCannotLieOutsideItsFolder() throws IOException {
        Shell shell = Shell.on(folder, "demo")
                .write("secret.sql", "VALUES (1)")
                .write("rows/a.sql", "\uFEFFVALUES (1), (2)")
                .write("rows/in.csv", "file\na.sql\n../secret.sql\nlink.sql\nnone.sql\n");
        Files.createSymbolicLink(folder.resolve("rows/link.sql"), folder.resolve("secret.sql"));
        String line = "script --sql-field file --from-file --in ~/rows/in.csv --counts read=seen --rejects ~/bad.csv";
        shell.run(line).exits(3).prints("file,seen\na.sql,2\n");
        assertThat(shell.read("bad.csv").lines().skip(1))
                .satisfiesExactly(
                        row -> assertThat(row).contains("--sql-dir"),
                        row -> assertThat(row).contains("--sql-dir"),
                        row -> assertThat(row).contains("none.sql: no such file"));
        shell.run(line + " --sql-dir ~/").exits(3).prints("file,seen\na.sql,2\n../secret.sql,1\nlink.sql,1\n");
    }

    @ParameterizedTest
    @EnumSource
    void aDumpLoadsUnchanged(Engine engine) throws Exception {
        Database original = Database.fresh(
                        engine,
                        "CREATE TABLE t (id serial PRIMARY KEY, s text, d date)",
                        "CREATE TABLE log (id int)",
                        "CREATE VIEW v AS SELECT s FROM t WHERE s <> ';'")
                .run(engine.pick(
                        new String[] {
                            "CREATE TYPE mood AS ENUM ('a;', 'b')",
                            "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $f$ BEGIN INSERT INTO public.log VALUES (NEW.id); RETURN NEW; END $f$",
                            "CREATE TRIGGER noted AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note()",
                            "CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ BEGIN PERFORM '$'; COMMIT; END $$",
                            "CREATE FUNCTION f(n int) RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT 1; SELECT CASE WHEN n > 0 THEN 2 END; END",
                            "CREATE RULE twice AS ON DELETE TO t DO ALSO (DELETE FROM log; INSERT INTO log VALUES (0))",
                            "INSERT INTO t (s, d) VALUES (E'it''s; \\\\ \"x\"\\n-- é {fn now()} ?', '2024-02-29'), (NULL, NULL)"
                        },
                        new String[] {
                            "CREATE TRIGGER noted AFTER INSERT ON t FOR EACH ROW BEGIN INSERT INTO log VALUES (NEW.id); SET @x = ';'; END",
                            "CREATE PROCEDURE p() l: LOOP SELECT ';;'; IF true THEN COMMIT; LEAVE l; END IF; END LOOP",
                            "CREATE FUNCTION f(n int) RETURNS int DETERMINISTIC RETURN CASE WHEN n > 0 THEN 2 END",
                            "INSERT INTO t (s, d) VALUES ('it''s; \\\\ \"x\"\\n-- é {fn now()} ?', '2024-02-29'), (NULL, NULL)"
                        }));
        Database copy = Database.fresh(engine);
        String dump = dump(original);
        Shell.on(folder, copy.url())
                .write("dump.sql", dump)
                .write("in.csv", "file\ndump.sql\n")
                .run("script --sql-field file --from-file --in ~/in.csv --counts inserted")
                .exits(0)
                .prints("file,inserted\ndump.sql,4\n");
        copy.run("DROP TABLE callpipe_checkpoint", "DROP TABLE callpipe_journal");
        assertThat(withoutComments(dump(copy))).isEqualTo(withoutComments(dump));
    }

    private static String withoutComments(String dump) {
        return dump.replaceAll("(?m)^(--|\\\\(un)?restrict).*\n", "");
    }

    private static String dump(Database database) throws Exception {
        List<String> command = database.engine()
                .pick(
                        List.of(
                                Server.shared(Engine.POSTGRESQL).programs() + "/pg_dump",
                                "--inserts",
                                "-h127.0.0.1",
                                "-p" + database.port(),
                                "-Upostgres",
                                database.name()),
                        List.of(
                                "mariadb-dump",
                                "--no-defaults",
                                "--routines",
                                "-h127.0.0.1",
                                "-P" + database.port(),
                                "-uroot",
                                database.name()));
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String dump = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).isZero();
        return dump;
    }
}
