package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Job;
import io.github.callpipe.Row;
import io.github.callpipe.Step;
import io.github.callpipe.Summary;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Goes on from what an earlier release left in its tables and files. The README beside the fixtures describes each. */
class StoredFormatsTest {
    private static final Path FIXTURES = Shell.PROJECT.resolve("e2e/src/test/resources/io/github/callpipe/e2e/stored");
    private static final List<String> OUTPUTS = List.of("out.csv", "bad.csv", "none.csv");
    private static final String WORK = "SELECT n, note FROM t ORDER BY n";

    @TempDir
    Path home;

    private static String[] statements(String script) {
        return script.split(";\n");
    }

    private static String fixture(String name) throws IOException {
        return Files.readString(FIXTURES.resolve(name));
    }

    private static Database withTheRoutine(Engine engine) throws IOException {
        return Database.fresh(engine, statements(fixture("routine-" + engine.scheme() + ".sql")));
    }

    /** The earlier release made each table on first use, so a fixture gets only those that it has rows in. */
    private Database restore(Engine engine, String name) throws IOException {
        String rows = fixture(name + "/rows.sql")
                .replace("{folder}", copy(name, "resumed").toString())
                .replace(
                        "{expires}",
                        Long.toString(Instant.now().plus(Duration.ofHours(23)).toEpochMilli()));
        return withTheRoutine(engine)
                .run(Stream.of(statements(fixture("tables-" + engine.scheme() + ".sql")))
                        .filter(table -> rows.contains("INSERT INTO " + table.split(" ", -1)[2] + " "))
                        .toArray(String[]::new))
                .run(statements(rows));
    }

    private Path copy(String name, String target) throws IOException {
        Path from = FIXTURES.resolve(name);
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                Files.copy(file, home.resolve(target).resolve(from.relativize(file)));
            }
        }
        return home.resolve(target);
    }

    static Stream<Arguments> halfDoneRuns() {
        return Stream.of(Engine.values())
                .flatMap(engine -> Stream.of(
                                "position", "folder", "key", "position-parallel", "folder-parallel", "key-parallel")
                        .flatMap(name ->
                                Stream.of("", " --parallel 2").map(flags -> Arguments.of(engine, name, flags))));
    }

    @ParameterizedTest
    @MethodSource("halfDoneRuns")
    void aHalfDoneRunEndsAsIfUndisturbed(Engine engine, String name, String flags) throws IOException {
        boolean byKey = name.startsWith("key");
        String line = "call put --in " + (name.startsWith("folder") ? "~/inbox" : "~/in.csv")
                + " --out ~/out.csv --rejects ~/bad.csv --no-result-out ~/none.csv --checkpoint c"
                + (byKey ? " --once-per n" : "");
        Database calm = withTheRoutine(engine);
        Shell undisturbed = Shell.on(copy(name, "undisturbed"), calm.url());
        for (String output : OUTPUTS) {
            Files.delete(undisturbed.folder().resolve(output));
        }
        undisturbed.run(line).exits(3);
        assertThat(calm.rows(WORK)).hasSize(35);

        Database database = restore(engine, name);
        Shell resumed = Shell.on(home.resolve("resumed"), database.url());
        resumed.run(line + flags).exits(3);

        assertThat(database.rows(WORK)).isEqualTo(calm.rows(WORK));
        for (String output : OUTPUTS) {
            List<String> lines = resumed.read(output).lines().toList();
            // The file of rejects keeps the columns that it began with.
            List<String> expected = undisturbed
                    .read(output)
                    .lines()
                    .map(row -> output.equals("bad.csv") ? row.replaceFirst(",[^,]*,[^,]*$", "") : row)
                    .toList();
            if (byKey && output.equals("bad.csv")) {
                // A rejected key is not recorded, so each run tries it again and adds it to the rejects.
                assertThat(lines)
                        .endsWith(expected.get(1), expected.stream().skip(2).toArray(String[]::new));
                assertThat(lines).hasSameElementsAs(expected);
            } else if (name.equals("key-parallel")) {
                // Keys have no positions, so the rows that were committed out of turn may come first.
                assertThat(lines).as(output).containsExactlyInAnyOrderElementsOf(expected);
            } else {
                assertThat(lines).as(output).isEqualTo(expected);
            }
        }

        String output = resumed.read("out.csv");
        assertThat(resumed.run(line).exit()).isIn(0, 3);
        assertThat(database.rows(WORK)).as("after one more run").isEqualTo(calm.rows(WORK));
        assertThat(resumed.read("out.csv")).as("after one more run").isEqualTo(output);
    }

    @ParameterizedTest
    @EnumSource
    void statusShowsTheEarlierRuns(Engine engine) throws IOException {
        String status = Shell.on(home, restore(engine, "folder").url())
                .run("status c --json")
                .exits(0)
                .out();
        assertThat(status.replaceAll("\\s", ""))
                .contains("\"state\":\"interrupted\"", "\"rows_done\":16", "\"rows_rejected\":2")
                .containsSubsequence("\"exit_code\":null", "\"rows_read\":6", "\"exit_code\":0");
    }

    @ParameterizedTest
    @EnumSource
    void aRequestThatWasDoneIsAnsweredAgainAndNotRun(Engine engine) throws Exception {
        Database database = restore(engine, "request");
        Shell shell = Shell.on(home, database.url()).write("token", "only-for-tests-0123456789abcdef");
        try (Served api = new Served(shell, "--token-file ~/token")) {
            String[] headers = {
                "Authorization", "Bearer " + shell.read("token"),
                "Idempotency-Key", "order-1",
                "Content-Type", "application/json"
            };
            Served.Reply reply = api.post("/routines/put", "[{'n': 3, 'note': 'Zoë'}, {'n': 4, 'note': null}]", headers)
                    .is(200);
            assertThat(reply.body()).isEqualTo(fixture("request/answer.json"));
            assertThat(reply.headers().firstValue("Idempotent-Replayed")).isPresent();
            api.post("/routines/put", "[{'n': 6, 'note': null}]", headers).is(409);
        }
        assertThat(database.rows(WORK)).containsExactly("3|Zoë", "4|null");
    }

    @ParameterizedTest
    @EnumSource
    void theKeysOfALedgerAreSkipped(Engine engine) throws IOException {
        Database database = restore(engine, "ledger");
        assertOnlyTheRestRuns(database, "one", List.of("n"), 1, "7");
        assertOnlyTheRestRuns(database, "two", List.of("note", "n"), 101, "105");
        assertThat(database.rows(WORK))
                .isEqualTo(IntStream.concat(IntStream.rangeClosed(1, 11), IntStream.rangeClosed(101, 111))
                        .filter(n -> n % 7 != 0)
                        .mapToObj(n -> n + "|Zoë " + n % 3)
                        .toList());
    }

    private static void assertOnlyTheRestRuns(
            Database database, String name, List<String> key, int first, String rejected) {
        List<Row> rejects = new ArrayList<>();
        Summary summary = Callpipe.on(new Sql(database.jdbcUrl()).dataSource())
                .newRun(Job.of(Step.call("put")).commitAtEnd())
                .from(Source.of(IntStream.range(first, first + 11)
                        .mapToObj(n -> Map.<String, Object>of("n", n, "note", "Zoë " + n % 3))
                        .toList()))
                .rejects(Sink.of(rejects::add))
                .oncePer(name, key)
                .execute();
        assertThat(summary.rowsSkipped()).isEqualTo(7);
        assertThat(rejects).extracting(row -> String.valueOf(row.get("n"))).containsExactly(rejected);
    }
}
