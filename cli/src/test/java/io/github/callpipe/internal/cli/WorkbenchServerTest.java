package io.github.callpipe.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.cli.PageClient.Paused;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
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
            lastRequest = page.request(PUT + page.upload(Shell.numbers(150)));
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
            served.post("/workbench/runs/" + ids.get(0), page.request("'name': 'save'"))
                    .is(409, "other work");

            served.post("/workbench/describe", "{'name': 'save'}").is(200, "\"labels\":[\"a\",\"it's\"]");
            String call = "'name': 'save', 'values': {'n': {'number': '1000'}, 'mood': 'a'}";
            assertThat(page.run(call).message()).isEqualTo("The call is committed.");
            assertThat(page.run(call).offers()).containsExactly("again");
        }
        try (Served served = new Served(shell, "")) {
            served.post("/workbench/runs/" + UUID.randomUUID(), lastRequest).is(409, "has been restarted");
            PageClient page = new PageClient(served);
            Paused changed = page.run(PUT + page.upload(Shell.numbers(150).replace("\n7\n", "\n777\n")));
            assertThat(changed.choose("rest").message()).contains("cannot go on from the earlier one");
            Paused asked = page.run(PUT + page.upload(Shell.numbers(150)));
            assertThat(asked.message()).contains("99 rows are done");
            Paused done = asked.choose("rest").choose("set-aside");
            assertThat(done.message()).contains("150 rows done, of which 1 failed");
            assertThat(done.results()).startsWith("n,twice\n101,202\n").hasLineCount(51);
            assertThat(asked.choose("again").view()).isEqualTo(done.view());

            String numbers = Shell.numbers(150);
            for (String copy : List.of(
                    numbers.replaceAll("(\\d)\n", "$1.0\n"),
                    numbers.replace("\n1\n", "\n1001\n"),
                    "n\n150\n" + numbers.substring(2))) {
                assertThat(page.run(PUT + page.upload(copy)).offers()).containsExactly("again");
            }
            String grown = PUT + page.upload(Shell.numbers(152));
            assertThat(page.run(grown).message()).contains("set “Start at row” to 151");
            assertThat(page.run(grown + ", 'from-row': '151'").choose("again").message())
                    .isEqualTo("Committed: 2 rows done.");
            assertThat(page.run(grown).message()).contains("has been run already: rows 151 to 152.");
        }
        assertThat(counts(database)).isEqualTo("152|152");
    }

    @Test
    void aRunFromARowAndARunOfRejectsAreKnownAgainAlsoAfterARestart() throws Exception {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell shell = Shell.on(folder, database.url());
        String rejects = "n,error_row,error_undone\n7001,4,true\n7002,5,true\n7100,9,true\n7003,11,true\n";
        try (Served served = new Served(shell, "")) {
            PageClient page = new PageClient(served);
            page.run(PUT + page.upload(Shell.numbers(10)));
            Paused failed = page.run(PUT + page.upload(Shell.numbers(120)) + ", 'from-row': '11'")
                    .choose("again");
            assertThat(failed.message()).contains("rows 11 to 99");
            assertThat(failed.view().get("rows") + " of " + failed.view().get("total"))
                    .isEqualTo("89 of 110");
            assertThat(page.run(PUT + page.upload(rejects)).message()).contains("rows 1 to 2");
        }
        try (Served served = new Served(shell, "")) {
            PageClient page = new PageClient(served);
            String corrected = PUT + page.upload(Shell.numbers(120).replace("\n100\n", "\n1001\n"));
            Paused asked = page.run(corrected);
            assertThat(asked.message()).contains("rows 11 to 99 are done", "set “Start at row” to 11 again");
            assertThat(asked.offers()).containsExactly("again");
            assertThat(page.run(corrected + ", 'from-row': '11'").choose("rest").message())
                    .isEqualTo("Committed: 110 rows done.");
            assertThat(page.run(PUT + page.upload(rejects.replace("7100", "7101")))
                            .choose("rest")
                            .message())
                    .isEqualTo("Committed: 4 rows done.");
        }
        assertThat(counts(database)).isEqualTo("124|124");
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
            assertThat(failed.choose("set-aside").results()).hasLineCount(120);
            assertThat(counts(database)).isEqualTo("119|119");
        }
    }

    @Test
    void withoutACheckpointARunStillGoesOnExactly() throws Exception {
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
                assertThat(page.run(work).message()).contains("99 rows are done", "to 100");
                failed = failed.choose("go-on");
                assertThat(failed.message()).contains("this run had done rows 1 to 99");
                Paused done = failed.choose("set-aside");
                assertThat(done.message()).contains("120 rows done, of which 1 failed");
                assertThat(done.results()).hasLineCount(120);
                assertThat(counts(database)).isEqualTo("119|119");
            }
        }
    }
}
