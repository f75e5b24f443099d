package io.github.callpipe.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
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
}
