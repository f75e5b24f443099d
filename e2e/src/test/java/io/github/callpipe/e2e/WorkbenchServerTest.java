package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.e2e.PageClient.Paused;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The workbench's runs where a browser adds nothing: races, restarts, and runs that can have no checkpoint. */
class WorkbenchServerTest {
    private static final String PUT = "'name': 'put', ";

    @TempDir
    Path folder;

    private static String counts(Database database) {
        return database.value("SELECT count(*), count(DISTINCT n) FROM t");
    }

    @Test
    void requestsThatRaceRunOnceAndARestartedServerKnowsTheFile() throws Exception {
        Database database = Shell.puts(Engine.MARIADB)
                .run(
                        "CREATE PROCEDURE save(n int, mood enum('a', 'it''s')) BEGIN INSERT INTO t VALUES (n); COMMIT; END");
        Shell shell = Shell.on(folder, database.url());
        String lastRequest;
        try (Served served = new Served(shell, "")) {
            PageClient page = new PageClient(served);
            lastRequest = "{" + PUT + page.upload(Shell.numbers(150)) + "}";
            List<String> ids =
                    Stream.generate(() -> UUID.randomUUID().toString()).limit(3).toList();
            List<CompletableFuture<Served.Reply>> replies = new ArrayList<>();
            for (int i = 0; i < 9; i++) {
                replies.add(served.begin("/workbench/runs/" + ids.get(i % 3), lastRequest));
            }
            replies.forEach(reply -> reply.join().is(200));
            for (String id : ids) {
                page.await(id);
            }
            assertThat(counts(database)).isEqualTo("99|99");

            served.post("/workbench/describe", "{'name': 'save'}").is(200, "\"labels\":[\"a\",\"it's\"]");
            String call = "'name': 'save', 'values': {'n': {'number': '1000'}, 'mood': 'a'}";
            assertThat(page.run(call).message()).isEqualTo("The call is committed.");
            assertThat(page.run(call).offers()).containsExactly("again");
        }
        try (Served served = new Served(shell, "")) {
            served.post("/workbench/runs/" + UUID.randomUUID(), lastRequest).is(404, "Choose it again");
            PageClient page = new PageClient(served);
            Paused asked = page.run(PUT + page.upload(Shell.numbers(150)));
            assertThat(asked.message()).contains("An earlier run has made 99 of these 150 calls.");
            assertThat(asked.offers()).containsExactly("resume-other", "rest", "again");
            Paused done = asked.other().choose("reject");
            assertThat(done.message()).contains("150 rows done, of which 1 failed");
            assertThat(done.results()).startsWith("n,twice\n1,2\n").hasLineCount(150);
            assertThat(asked.choose("again").message())
                    .as("an answer to a question that is out of date")
                    .contains("149 of these 150 calls");

            Paused grown = page.run(PUT
                    + page.upload(
                            Shell.numbers(152).replace("\n100\n", "\n1001\n").replaceAll("(\\d)\n", "$1.0\n")));
            assertThat(grown.message()).contains("149 of these 152 calls");
            assertThat(grown.choose("rest").message()).isEqualTo("Committed: 3 rows done.");
        }
        assertThat(counts(database)).isEqualTo("153|153");
    }

    @Test
    void callsAreKnownByTheirOverloadAndNeverForAFunctionThatOnlyReads() throws Exception {
        Database database = Shell.puts(Engine.POSTGRESQL)
                .run(
                        "CREATE PROCEDURE save(n int) BEGIN ATOMIC INSERT INTO t VALUES (n); END",
                        "CREATE PROCEDURE save(n bigint) BEGIN ATOMIC INSERT INTO t VALUES (-n); END",
                        "CREATE FUNCTION twice(n int) RETURNS int STABLE RETURN 2 * n");
        try (Served served = new Served(Shell.on(folder, database.url()), "")) {
            PageClient page = new PageClient(served);
            String file = page.upload(Shell.numbers(10));
            assertThat(page.run("'name': 'save(integer)', 'from-row': '4', " + file)
                            .message())
                    .isEqualTo("Committed: 7 rows done.");
            for (String routine : List.of("save(bigint)", "twice", "twice")) {
                assertThat(page.run("'name': '" + routine + "', " + file).message())
                        .isEqualTo("Committed: 10 rows done.");
            }
            Paused asked = page.run("'name': 'save(integer)', " + file);
            assertThat(asked.message()).contains("7 of these 10 calls");
            assertThat(asked.choose("rest").results()).isEqualTo("n\n1\n2\n3\n");
            assertThat(page.run("'name': 'save(integer)', " + page.upload("n\n5\n5\n"))
                            .message())
                    .contains("1 of these 2 calls");
        }
        assertThat(counts(database)).isEqualTo("20|20");
    }

    @Test
    void aRunExpiresWithItsCheckpoint() throws Exception {
        Database database = Shell.puts(Engine.POSTGRESQL);
        try (Served served = new Served(Shell.on(folder, database.url()), "")) {
            PageClient page = new PageClient(served);
            Object old = page.run(PUT + page.upload(Shell.numbers(120))).view().get("id");
            assertThat(database.value("SELECT count(*) FROM callpipe_checkpoint"))
                    .isEqualTo("1");
            try (Stream<Path> files = Files.walk(folder.resolve(".state"))) {
                Path record = files.filter(file -> file.endsWith(old + "/run.json"))
                        .findFirst()
                        .orElseThrow();
                Files.setLastModifiedTime(record, FileTime.from(Instant.now().minus(Duration.ofDays(31))));
            }
            page.run(PUT + page.upload("n\n777\n"));
            served.get("/workbench/runs/" + old).is(404, "30 days");
            assertThat(database.value("SELECT count(*) FROM callpipe_checkpoint"))
                    .isEqualTo("0");
        }
    }

    @Test
    void aRoutineThatCommitsHasACheckpoint() throws Exception {
        Database database = Shell.puts(Engine.POSTGRESQL)
                .run(
                        "CREATE PROCEDURE save(n int) LANGUAGE plpgsql AS $$ DECLARE twice int; BEGIN CALL put(n, twice); COMMIT; END $$");
        try (Served served = new Served(Shell.on(folder, database.url()), "")) {
            PageClient page = new PageClient(served);
            Paused failed = page.run("'name': 'save', " + page.upload(Shell.numbers(120)));
            assertThat(failed.message()).contains("no hundreds", "rows 1 to 99");
            assertThat(database.rows("SELECT last_row FROM callpipe_checkpoint"))
                    .containsExactly("99");
            assertThat(failed.choose("reject").results()).hasLineCount(120);
            assertThat(counts(database)).isEqualTo("119|119");
        }
    }

    @Test
    void aRoleThatMayNotMakeTablesStillResumesExactly() throws Exception {
        String user = "clerk_" + UUID.randomUUID().toString().substring(0, 8);
        Database database = Shell.puts(Engine.POSTGRESQL)
                .run(
                        "CREATE PROCEDURE save(n int) LANGUAGE plpgsql AS $$ DECLARE twice int; BEGIN CALL put(n, twice); COMMIT; END $$",
                        "CREATE ROLE " + user + " LOGIN",
                        "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
                        "GRANT ALL ON t TO " + user);
        try (Served served =
                new Served(Shell.on(folder, database.url().replaceFirst("//\\w+@", "//" + user + "@")), "")) {
            PageClient page = new PageClient(served);
            for (String routine : List.of("put", "save")) {
                database.run("TRUNCATE t");
                String work = "'name': '" + routine + "', " + page.upload(Shell.numbers(120));
                Paused failed = page.run(work);
                assertThat(failed.message()).contains("no hundreds", "rows 1 to 99");
                assertThat(page.run(work).message()).contains("99 of these 120 calls");
                failed = failed.choose("resume");
                assertThat(failed.message()).contains("no hundreds");
                Paused done = failed.choose("reject");
                assertThat(done.message()).contains("120 rows done, of which 1 failed");
                assertThat(done.results()).hasLineCount(120);
                assertThat(counts(database)).isEqualTo("119|119");
            }
        }
    }
}
