package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Going on after a failure: by the command that the message gives, by rejects fed back, and by a checkpoint. */
class ResumeTest {
    private static final String CHECKPOINTED = "call put --in ~/in.csv --out ~/out.csv --checkpoint nightly";

    @TempDir
    Path folder;

    private Database database;
    private Shell shell;

    @BeforeEach
    void start() {
        database = Shell.puts(Engine.POSTGRESQL);
        shell = Shell.on(folder, database.url()).write("in.csv", Shell.numbers(150));
    }

    private void correctRow100() {
        shell.write("in.csv", Shell.numbers(150).replace("\n100\n", "\n1001\n"));
    }

    private void assertOutputIsTheTable(int rows) {
        assertThat(shell.read("out.csv").lines().skip(1))
                .hasSize(rows)
                .containsExactlyInAnyOrderElementsOf(database.rows("SELECT n || ',' || 2 * n FROM t"));
    }

    @Test
    void withoutACheckpointTheMessageGivesTheRowToContinueFrom() {
        String url = database.url().replace("postgres@", "postgres:hunter2@");
        String message = shell.run("call put --db " + url
                        + " --in ~/in.csv --out ~/out.csv --commit 30 --limit 140 --no-checkpoint --stats ~/stats.json")
                .exits(1)
                .says("row 100", "45000", "rows 1 to 90", "--from-row 91", "--limit 50", "--append")
                .err();
        assertThat(message).doesNotContain("hunter2");
        assertThat(shell.read("stats.json"))
                .contains("\"rows_written\": 90", "\"commits\": 3", "\"error_code\": \"45000\"");
        correctRow100();
        shell.run(message.substring(message.lastIndexOf("callpipe call") + "callpipe".length()))
                .exits(0);
        assertOutputIsTheTable(140);
    }

    @ParameterizedTest
    @ValueSource(strings = {"csv", "jsonl"})
    void rejectsCanBeFedBack(String format) {
        shell.run("call put --in ~/in.csv --out ~/out.csv --rejects ~/bad." + format)
                .exits(3)
                .says("1 rejected");
        shell.write("fixed." + format, shell.read("bad." + format).replaceFirst("100", "1001"));
        shell.run("call put --in ~/fixed." + format + " --out ~/out.csv --append")
                .exits(0);
        assertOutputIsTheTable(150);
    }

    @Test
    void appendingNeedsTheSameColumns() {
        shell.write("out.csv", "n,other\n1,2")
                .run("call put --in ~/in.csv --out ~/out.csv --append")
                .exits(2)
                .says("no column for twice");
        shell.write("out.csv", "twice,note,n\n0,x,0")
                .run("call put --in ~/in.csv --out ~/out.csv --append --limit 1")
                .exits(0);
        assertThat(shell.read("out.csv")).isEqualTo("twice,note,n\n0,x,0\n2,,1\n");
    }

    @Test
    void aCheckpointTakesCorrectedLaterRowsOnly() {
        shell.run(CHECKPOINTED).exits(1).says("same command");
        shell.write("in.csv", Shell.numbers(150).replace("\n7\n", "\n8\n"))
                .run(CHECKPOINTED)
                .exits(2)
                .says("have changed", "--start-over");
        correctRow100();
        shell.run(CHECKPOINTED + " --result-set 1 --keep-empty").exits(2).says("steps");
        shell.run(CHECKPOINTED.replace("out.csv", "other.csv")).exits(2).says("its --out was");
        shell.run(CHECKPOINTED).exits(0).says("after row 99");
        assertOutputIsTheTable(150);
    }

    /** The first row is slow and then fails, so that the other connections are far ahead. */
    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void rowsThatOtherConnectionsHadCommittedAreNotRunAgain(int connections) {
        database.run(
                "CREATE PROCEDURE slow(n int, OUT twice int) LANGUAGE plpgsql AS $$ BEGIN IF n = 1 THEN WHILE NOT EXISTS (SELECT FROM t) LOOP PERFORM pg_sleep(0.01); END LOOP; PERFORM pg_sleep(0.3); RAISE 'first'; END IF; CALL put(n, twice); END $$");
        String line = CHECKPOINTED.replace("put", "slow") + " --rejects ~/bad.csv --on-error P0001=stop --parallel ";
        shell.run(line + 3).exits(1).says("row 1", "same command");
        // A release that knows nothing of those rows refuses this version.
        assertThat(database.rows("SELECT format_version, last_row FROM callpipe_checkpoint"))
                .containsExactly("3|0");
        String done = database.value("SELECT max(n) FROM t");
        shell.write("in.csv", Shell.numbers(150).replace("\n" + done + "\n", "\n999\n"))
                .run(line + connections)
                .exits(2)
                .says("row " + done + ", which is done, has changed");
        shell.write("in.csv", Shell.numbers(150).replace("\n1\n", "\n1001\n"))
                .run(line + connections)
                .exits(3);
        assertOutputIsTheTable(149);
        assertThat(shell.read("out.csv").lines().skip(2).map(row -> Integer.valueOf(row.replaceFirst(",.*", ""))))
                .isSorted();
        assertThat(shell.read("bad.csv")).hasLineCount(2).contains("100,100,45000,no hundreds");
        assertThat(
                        database.rows(
                                "SELECT finished, (SELECT count(*) FROM callpipe_journal WHERE writer >= 0) FROM callpipe_checkpoint"))
                .containsExactly("1|0");
    }

    @Test
    void aCheckpointNoticesAChangedOutput() {
        shell.run(CHECKPOINTED).exits(1);
        shell.write("out.csv", shell.read("out.csv").replace("\n7,14\n", "\n"))
                .run(CHECKPOINTED)
                .exits(2)
                .says("no longer holds");
    }

    @Test
    void aFinishedNameRepeatsItsExitCodeUntilItIsForgotten() {
        String line = CHECKPOINTED + " --rejects ~/bad.csv";
        shell.run(line).exits(3);
        shell.run(line).exits(3).says("finished");
        assertOutputIsTheTable(149);
        database.run("DELETE FROM t");
        shell.run(line + " --start-over").exits(3);
        assertOutputIsTheTable(149);
    }

    @Test
    void whatCannotBeExactlyOnceIsRefused() {
        shell.run("call put --in ~/in.csv --checkpoint c --append")
                .exits(2)
                .says("standard output", "neither be cut back");
        assertThat(database.rows("SELECT * FROM t")).isEmpty();
    }

    /** The row is as format version 1 stores it. Every later release must resume from it. */
    @Test
    void aStoredCheckpointKeepsOpening() {
        shell.write("in.csv", Shell.numbers(3)).write("out.csv", "n,twice\n1,2\n2,4\nhalf a ro");
        database.run(
                "CREATE TABLE callpipe_checkpoint (name varchar(200) PRIMARY KEY, format_version int, steps_digest varchar(64),"
                        + " last_row bigint, rows_digest varchar(64), rejected bigint, finished int, outputs text)",
                "INSERT INTO callpipe_checkpoint VALUES ('nightly', 1, 'fa5aafe8ddee35ed5035d516e35726676ea6ca060515d38e8fd725ff04769793', 2, 'f618b69a3fcc30a6cff799a7a7b3211d0d2449b5141abef13adb5b88235fa2ea', 0, 0,"
                        + " '{\"fields\":[\"n\",\"twice\"],\"out\":{\"end\":\"16:a0d329c0\",\"file\":\""
                        + folder.resolve("out.csv") + "\"}}')");
        shell.run(CHECKPOINTED).exits(0);
        assertThat(shell.read("out.csv")).isEqualTo("n,twice\n1,2\n2,4\n3,6\n");
        database.run("UPDATE callpipe_checkpoint SET format_version = 4");
        shell.run(CHECKPOINTED).exits(2).says("format version 4");
    }

    @ParameterizedTest
    @EnumSource
    void aNameInUseIsRefused(Engine engine) throws Exception {
        Database busy = Shell.puts(engine);
        Shell both = Shell.on(folder, busy.url());
        Process first = both.start("call put --in - --out first.csv --checkpoint nightly");
        try (OutputStream in = first.getOutputStream()) {
            in.write("n\n1\n".getBytes(StandardCharsets.UTF_8));
            in.flush();
            Shell.await(
                    "the first run has committed",
                    () -> !busy.rows("SELECT * FROM t").isEmpty());
            both.run(CHECKPOINTED).exits(2).says("in use");
        }
        both.finish(first).exits(0);
    }

    @Test
    void anOutputThatBreaksStopsTheRunWithATrueAccount() {
        OutputStream closing = new OutputStream() {
            private int room = 100;

            @Override
            public void write(int b) throws IOException {
                if (room-- <= 0) {
                    throw new IOException("Broken pipe");
                }
            }
        };
        Shell.Result result = shell.run("call put --in ~/in.csv --batch 10", InputStream.nullInputStream(), closing)
                .exits(1);
        result.says("Broken pipe", "Committed: rows 1 to 20", "rows 11 to 20 are missing");
        assertThat(database.value("SELECT count(*) FROM t")).isEqualTo("20");
    }
}
