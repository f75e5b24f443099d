package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A checkpoint that records keys. */
class OncePerTest {
    private static final String LINE =
            "call put --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv --checkpoint c --once-per k";

    @TempDir
    Path folder;

    /** Keys repeat near and far, and some rows fail, so that a later row with their key must run. */
    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL,''",
        "POSTGRESQL,--commit 70",
        "POSTGRESQL,--parallel 3",
        "MARIADB,--batch 40",
        "MARIADB,--commit end",
        "MARIADB,--parallel 2 --key n"
    })
    void theOutcomeIsThatOfOneRowAfterAnother(Engine engine, String flags) {
        Database database = Shell.puts(engine);
        Shell shell = Shell.on(folder, database.url());
        Random random = new Random(flags.hashCode());
        Set<Integer> done = new HashSet<>();
        StringBuilder output = new StringBuilder("k,n,twice\n");
        for (int night = 1; night <= 2; night++) {
            StringBuilder input = new StringBuilder("k,n\n");
            int skipped = 0;
            for (int row = 0; row < 1300; row++) {
                int key = random.nextInt(30) == 0
                        ? Math.max(0, row * night - random.nextInt(random.nextBoolean() ? 4 : 1200))
                        : row * night;
                int n = random.nextInt(6) == 0 ? 100 : 1 + row % 99;
                input.append(key + "," + n + "\n");
                if (done.contains(key)) {
                    skipped++;
                } else if (n != 100) {
                    done.add(key);
                    output.append(key + "," + n + "," + 2 * n + "\n");
                }
            }
            shell.write("in.csv", input.toString())
                    .run(LINE + " --stats ~/stats.json " + flags)
                    .exits(3);
            assertThat(shell.read("stats.json")).contains("\"rows_skipped\": " + skipped + ",");
            assertThat(shell.read("out.csv")).isEqualTo(output.toString());
        }
        assertThat(database.value("SELECT COUNT(*) FROM t")).isEqualTo(Integer.toString(done.size()));
    }

    @ParameterizedTest
    @EnumSource
    void keysAreExactAndANullOneFails(Engine engine) {
        Shell shell = Shell.on(folder, Shell.puts(engine).url());
        String distinct = Stream.of(
                        "a,b",
                        "A,b",
                        "a+b,c",
                        "a,b+c",
                        "ä,b",
                        "a',b",
                        "a b,b",
                        "x".repeat(90) + ",1",
                        "x".repeat(90) + ",2",
                        "7,b",
                        "07,b")
                .map(key -> key + ",1\n")
                .collect(Collectors.joining());
        shell.write("in.csv", "k,j,n\n" + distinct + "a,,1\n")
                .run(LINE + ",j")
                .exits(3)
                .says("11 written");
        assertThat(shell.read("bad.csv")).contains("its key k or j is null");
        shell.write("in.csv", "N;J;K\n1;b; a \n1;b;new\n")
                .run(LINE + ",j")
                .exits(0)
                .says("1 written", "1 skipped");
        assertThat(shell.read("out.csv")).endsWith("\nnew,b,1,2\n");
        shell.run("call put --query \"SELECT 7 AS k, 'b' AS j, 1 AS n\" --out ~/out.csv --checkpoint c --once-per k,j")
                .exits(0)
                .says("1 skipped");
    }

    @Test
    void refusesWhatWouldMixUpItsRecord() {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url()).write("in.csv", "k,n\n1,1\n");
        shell.run("call put --in ~/in.csv --once-per k").exits(2).says("needs --checkpoint");
        shell.run(LINE + "ey").exits(2).says("--once-per key names no field");
        shell.run(LINE).exits(0);
        shell.run(LINE + ",n").exits(2).says("--once-per are not those");
        shell.run(LINE.replace("--once-per k", "")).exits(2).says("it records keys");
        shell.run(LINE + " --as twice=double").exits(2).says("`callpipe forget c --steps`");
        shell.run("forget c --steps --yes").exits(0);
        shell.run(LINE + ",n").exits(2).says("--once-per are not those");
        shell.run(LINE.replace("out.csv", "new.csv").replace("per k", "per K") + " --as twice=double")
                .exits(0)
                .says("1 skipped");
    }

    @Test
    void worksOnADatabaseWithoutBatchesOrLocks() {
        Shell shell = Shell.on(folder, "jdbc:hsqldb:mem:" + UUID.randomUUID()).write("in/a.csv", "k\n1\n1\n2\n");
        String line = "select 'VALUES CAST(:k AS INT)' --in ~/in --out ~/out.csv --checkpoint ";
        shell.run(line + "keys --once-per k").exits(0).says("2 written", "1 skipped");
        shell.run(line + "files").exits(0).says("3 written");
        shell.run(line + "files").exits(0).says("0 written");
        assertThat(shell.run("status").exits(0).out()).contains("files: open, 3 rows done", "keys: open, 2 rows done");
    }

    @Test
    void theRowsOfAGroupMustShareTheirKey() {
        Shell shell = Shell.on(
                folder,
                Database.fresh(
                                Engine.POSTGRESQL,
                                "CREATE FUNCTION put(n int[]) RETURNS int LANGUAGE sql RETURN cardinality(n)")
                        .url());
        shell.write("in.csv", "id,k,n\n1,a,1\n1,a,2\n2,a,3\n2,b,4\n3,a,5\n")
                .run(LINE + " --per id")
                .exits(3)
                .says("1 written, 2 rejected, 1 skipped");
        assertThat(shell.read("bad.csv")).contains("differ in their key k");
    }

    @Test
    void checkFindsAMissingKeyAndABadPause() {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url()).write("in.csv", "n\n1\n");
        shell.write(
                "job.yaml",
                "in: in.csv\nout: out.csv\ncheckpoint: c\nonce-per: nope\npause-while: SELECT nonsense\nsteps: [{call: put}]");
        Shell.Result result = shell.run("check ~/job.yaml").exits(2);
        assertThat(result.out() + result.err()).contains("nope names no field", "nonsense");
        assertThat(shell.run("call put --in in.csv --reconnect 30 --print-job").out())
                .contains("in: in.csv\n", "reconnect: 30\n");
    }

    private static Database booking(Engine engine) {
        String parameters = "(id int, day date, amount decimal(9, 3), code varchar(9))";
        return Database.fresh(
                engine,
                "CREATE TABLE t " + parameters,
                "CREATE PROCEDURE book" + parameters
                        + engine.pick(
                                " LANGUAGE sql AS 'INSERT INTO t VALUES (id, day, amount, code)'",
                                " INSERT INTO t VALUES (id, day, amount, code)"));
    }

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL, id, 1",
        "POSTGRESQL, day, 1",
        "MARIADB, amount, 1",
        "POSTGRESQL, code, 2",
        "MARIADB, 'id,day,amount', 1"
    })
    void aKeyIsComparedAsItsParametersType(Engine engine, String key, String booked) {
        Database database = booking(engine);
        Shell shell = Shell.on(folder, database.url());
        String line = "call book --in ~/in.csv --checkpoint c --once-per " + key;
        shell.write("in.csv", "id,day,amount,code\n007,2024-03-05,1.50,007\n")
                .run(line)
                .exits(0);
        shell.write("in.csv", "id;day;amount;code\n7;05.03.2024;1,5;7\n")
                .run(line)
                .exits(0);
        assertThat(database.value("SELECT count(*) FROM t")).isEqualTo(booked);
    }

    /** The first night's parameters are texts, so it stores its keys as an earlier release would. */
    @ParameterizedTest
    @CsvSource({"POSTGRESQL,''", "MARIADB,--commit end", "POSTGRESQL,--dry-run"})
    void keysThatWereStoredAsTextStillCount(Engine engine, String flags) {
        Database database = booking(engine);
        Shell shell = Shell.on(folder, database.url());
        String common = " --in ~/in.csv --checkpoint c --once-per id,day,amount --locale de ";
        String longId = "0".repeat(70) + "9";
        shell.write(
                "in.csv",
                "id;day;amount;code\n007;05.03.2024;1.234;a\n08;05.03.2024;1,234;b\n" + longId + ";05.03.2024;1;c\n");
        database.run("CREATE PROCEDURE as_text(id text, day text, amount text)"
                + engine.pick(" LANGUAGE sql AS 'SELECT 1'", " DO 1"));
        shell.run("call as_text" + common).exits(0);
        shell.run("forget c --steps --yes").exits(0);
        shell.write(
                "in.csv",
                "id;day;amount;code\n7;2024-03-05;1234;a\n8;2024-03-05;1,2340;b\n" + longId
                        + ";05.03.2024;1;c\n7;2024-03-05;1,234;new\n");
        assertThat(shell.run("call book" + common + flags)
                        .exits(0)
                        .says("1 row read", "3 skipped")
                        .out())
                .contains("new");
    }

    @Test
    void aRejectThatIsTriedAgainIsCountedOnce() {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url()).write("in.csv", "k,n\na,1\nb,100\n,3\n");
        shell.run(LINE).exits(3);
        shell.run(LINE + " --retry-rejects").exits(3);
        assertThat(shell.run("status c").out()).contains("1 row done, 2 rejects");
        shell.write("in.csv", "k,n\nb,2\n").run(LINE).exits(0);
        assertThat(shell.run("status c").out()).contains("2 rows done, 1 reject");
    }

    @Test
    void anOutputThatLacksANewColumnMayBeMovedAwayAfterAFailedNight() throws IOException {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url()).write("in.csv", "k,n\na,1\nb,100\n");
        String line = LINE.replace("--rejects ~/bad.csv", "");
        shell.run(line).exits(1);
        shell.write("in.csv", "k,n,note\na,1,x\nb,2,y\n").run(line).exits(2).says("Move it away");
        Files.move(folder.resolve("out.csv"), folder.resolve("earlier.csv"));
        shell.run(line).exits(0);
        assertThat(shell.read("earlier.csv") + shell.read("out.csv"))
                .isEqualTo("k,n,twice\na,1,2\nk,n,note,twice\nb,2,y,4\n");
    }
}
