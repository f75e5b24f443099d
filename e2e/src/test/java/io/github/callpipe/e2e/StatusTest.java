package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Telling a monitor what happened, and forgetting it. */
class StatusTest {
    private static final String LINE = "call put --in ~/in.csv --out ~/out.csv --checkpoint c";

    @TempDir
    Path folder;

    private static Map<?, ?> status(Shell shell) {
        return (Map<?, ?>)
                ((List<?>) JsonText.parse(shell.run("status c --json").exits(0).out())).get(0);
    }

    @ParameterizedTest
    @EnumSource
    void followsACheckpointThroughItsStates(Engine engine) throws Exception {
        Database database = Shell.puts(engine);
        Shell shell = Shell.on(folder, database.url());
        shell.run("status --json").exits(0).prints("[]\n");
        shell.run("status c").exits(2).says("no checkpoint");
        shell.write("in.csv", "n\n1\n100\n3\n").run(LINE).exits(1);
        assertThat(JsonText.of(status(shell)))
                .contains(
                        "\"state\":\"failed\",\"rows_done\":1,",
                        "\"rows_read\":1,",
                        "\"exit_code\":1,\"error\":\"row 2 (line 3) failed: no hundreds");

        shell.write("in.csv", "n\n1\n100\n3\n4\n");
        Process process = shell.start(LINE + " --rejects ~/bad.csv --rate 0.01");
        Shell.await(
                "the reject is committed",
                () -> database.value("SELECT last_row FROM callpipe_checkpoint").equals("2"));
        assertThat(status(shell).get("state")).isEqualTo("running");
        process.destroyForcibly().waitFor();
        Shell.await("the server has noticed", () -> status(shell).get("state").equals("interrupted"));

        shell.run(LINE + " --rejects ~/bad.csv").exits(3);
        assertThat(JsonText.of(status(shell)))
                .containsSubsequence(
                        "\"finished\",\"rows_done\":4,\"rows_rejected\":1",
                        "\"exit_code\":3",
                        "\"exit_code\":null",
                        "\"exit_code\":1");
        shell.run("forget c --older-than 1d --yes").exits(2).says("as a whole");
        shell.run("forget c").exits(2).says("4 rows done", "run every row again", "Nothing was forgotten");
        shell.run("forget c --yes").exits(0);
        shell.run("status --json").prints("[]\n");
    }

    @Test
    void keepsTwentyRunsAndForgetsOnlyOldMarksOfThatName() {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell shell =
                Shell.on(folder, database.url()).write("in.csv", "n\n1\n2\n").write("inbox/a.csv", "n\n7\n");
        String files = "call put --in ~/inbox --out ~/files.csv --checkpoint files";
        shell.run(files).exits(0);
        shell.run(LINE + " --once-per n").exits(0);
        database.run(
                "UPDATE callpipe_mark SET done_at = done_at - 3 * 86400000",
                "INSERT INTO callpipe_run SELECT 'c', g, 2, 0 FROM generate_series(2, 20) g");
        shell.write("in.csv", "n\n1\n2\n3\n").run(LINE + " --once-per n").exits(0);
        assertThat(status(shell).get("state")).isEqualTo("open");
        assertThat((List<?>) status(shell).get("runs")).hasSize(20);
        shell.run("forget c --older-than 4d").exits(0).says("has nothing");
        shell.run("forget c --older-than soon").exits(2).says("such as 90d");
        shell.run("forget c --older-than 48h --yes").exits(0).says("2 keys", "would run again");
        shell.run(LINE + " --once-per n").exits(0).says("2 written", "1 skipped");
        shell.run(files).exits(0).says("0 written");
        shell.run("forget files --older-than 2d --yes").exits(0).says("1 file ");
        shell.run(files).exits(0).says("1 written");
    }

    @Test
    void aUserWhoMayMakeNoTableNeedsOnlyTheCheckpointAndItsJournal() {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell.on(folder, database.url()).write("in.csv", "n\n1\n").run(LINE).exits(0);
        String user = "loader_" + database.name();
        database.run(
                "DROP TABLE callpipe_run",
                "CREATE USER " + user,
                "GRANT ALL ON callpipe_checkpoint, callpipe_journal, t TO " + user);
        Shell.on(folder, database.url().replaceFirst("\\w+@", user + "@"))
                .run(LINE + "2")
                .exits(0)
                .says("will not show in the checkpoint's status");
    }

    @Test
    void eachLineOfAJsonLogIsAnEvent() throws Exception {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url()).write("in.csv", "n\n1\n-1\n100\n");
        List<String> events = Stream.of(
                        shell.finish(shell.start("call put --in in.csv --log json", "-Dcallpipe.heartbeatMillis=300"))
                                .exits(1),
                        shell.run("call put --log json --wrong").exits(2),
                        shell.run("call put --arg n=1 --log=json").exits(0))
                .flatMap(result -> result.err().lines())
                .map(line -> (Map<?, ?>) JsonText.parse(line))
                .peek(event ->
                        assertThat(List.<Object>copyOf(event.keySet())).startsWith("time", "level", "event", "message"))
                .map(event -> event.get("level") + " " + event.get("event") + " " + event.get("exit_code"))
                .toList();
        assertThat(events)
                .containsSubsequence("info progress null", "error error 1", "error error 2", "info summary 0");
    }

    @Test
    void theServerCountsRequestsAndRowsWithoutAClientsText() throws Exception {
        try (Served api =
                new Served(Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url()), "")) {
            api.post("/routines/put", "[{'n': 1}, {'n': 2}]").is(200);
            api.post("/routines/put", "{'n': 100}").is(422);
            api.get("/metrics")
                    .is(
                            200,
                            "callpipe_rows_total{kind=\"written\"} 2.0",
                            "callpipe_failures_total{code=\"database_error\"} 1.0",
                            "callpipe_requests_total{route=\"/routines/{name}\",status=\"200\"} 1.0");
        }
    }
}
