package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Compares the account of seeded jobs with what their input and the database say, across kills and retries. */
class AccountModelTest {
    private static final int SEEDS = Integer.getInteger("callpipe.kills", 100) / 20;
    private static final int GROUPS = 400;
    private static final List<String> MODES =
            List.of("", " --parallel 3", " --commit 70", " --batch 1", " --no-checkpoint --parallel 2");

    @TempDir
    Path folder;

    /** The procedure fails a group by its fate: 1 and 2 are errors, and 3 and 4 are for conditions. */
    private record Line(int id, int fate, BigDecimal amount) {}

    private final List<Line> lines = new ArrayList<>();
    private Database database;

    static IntStream seeds() {
        return IntStream.range(0, SEEDS).map(seed -> seed + Integer.getInteger("callpipe.seed", 0));
    }

    /** Returns the text of an input in which a key may be repeated by neighbouring rows. */
    private String createInput(Random random, Engine engine, int maxRowsPerKey) {
        database = Database.fresh(
                engine,
                "CREATE TABLE t (id int PRIMARY KEY)",
                "CREATE TABLE refused (fate int)",
                "INSERT INTO refused VALUES (1), (2)",
                engine == Engine.POSTGRESQL
                        ? "CREATE PROCEDURE book(id int, fate int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (id);"
                                + " IF EXISTS (SELECT FROM refused r WHERE r.fate = book.fate) THEN"
                                + " RAISE 'order % is %', id, CASE fate WHEN 1 THEN 'late' ELSE 'void' END; END IF; END $$"
                        : "CREATE PROCEDURE book(id int, fate int) BEGIN DECLARE m text; INSERT INTO t VALUES (id);"
                                + " SET m = CONCAT('order ', id, ' is ', IF(fate = 1, 'late', 'void'));"
                                + " IF EXISTS (SELECT 1 FROM refused r WHERE r.fate = fate) THEN"
                                + " SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = m; END IF; END");
        for (int id = 1; id <= GROUPS; id++) {
            int fate = random.nextInt(12);
            for (int i = random.nextInt(maxRowsPerKey); i >= 0; i--) {
                lines.add(new Line(id, fate, BigDecimal.valueOf(random.nextInt(2_000_000) - 500_000, 2)));
            }
        }
        return lines.stream()
                .map(line -> line.id() + "," + line.fate() + "," + line.amount() + "\n")
                .collect(joining("", "id,fate,amount\n", ""));
    }

    private long count(Predicate<Line> test) {
        return lines.stream().filter(test).count();
    }

    private BigDecimal sum(Predicate<Line> test) {
        return lines.stream().filter(test).map(Line::amount).reduce(new BigDecimal("0.00"), BigDecimal::add);
    }

    private static Engine engineOf(int seed) {
        return seed % 2 == 0 ? Engine.POSTGRESQL : Engine.MARIADB;
    }

    /** Runs the command until it ends with rejects, and kills it up to twice on the way. */
    private Stats runToEnd(Shell shell, Network network, Random random, String line, String again) throws Exception {
        for (int run = 0; ; run++) {
            CompletableFuture<Process> victim = new CompletableFuture<>();
            network.decide(
                    run < 2 && !line.contains("--no-checkpoint")
                            ? Strike.onProcess(random, line.contains("--parallel") ? 3 : 1, victim)
                            : message -> Network.Fate.PASS);
            victim.complete(shell.start(line + again));
            Shell.Result result = shell.finish(victim.get());
            assertThat(result.exit()).as(result.err()).isIn(3, 137);
            if (result.exit() == 3) {
                return Stats.of(shell.read("stats.json"));
            }
        }
    }

    private void assertAccount(Stats stats, Predicate<Line> isRejected, List<Integer> refusedFates) {
        assertThat(stats.members(
                        "account",
                        "rows",
                        "done",
                        "rejected",
                        "skipped",
                        "not_run",
                        "kept_from_step",
                        "without_output"))
                .isEqualTo(lines.size() + " " + count(isRejected.negate()) + " " + count(isRejected) + " 0 0 "
                        + count(line -> line.fate() == 3) + " " + count(line -> line.fate() == 4));
        assertThat(stats.members("sums.amount", "read", "done", "rejected"))
                .isEqualTo(sum(line -> true) + " " + sum(isRejected.negate()) + " " + sum(isRejected));
        assertThat(stats.items("reject_causes", "count", "first_row"))
                .containsExactlyInAnyOrderElementsOf(refusedFates.stream()
                        .map(fate -> count(line -> line.fate() == fate) + " "
                                + (lines.stream().map(Line::fate).toList().indexOf(fate) + 1))
                        .toList());
        assertThat(database.rows("SELECT id FROM t ORDER BY id"))
                .isEqualTo(lines.stream()
                        .filter(isRejected.negate().and(line -> line.fate() != 3))
                        .map(line -> Integer.toString(line.id()))
                        .distinct()
                        .toList());
    }

    @ParameterizedTest
    @MethodSource("seeds")
    @Execution(ExecutionMode.CONCURRENT)
    void theAccountCoversTheWholeJobWhenTheProcessIsKilled(int seed) throws Exception {
        Random random = new Random(seed);
        boolean hasGroups = seed % 3 != 1;
        String input = createInput(random, engineOf(seed), hasGroups ? 3 : 1);
        String mode = MODES.get(seed % MODES.size());
        String line = "call book --in in.csv --rejects bad.csv --stats stats.json --sum amount"
                + " --when ':fate <> 3' --keep-if ':fate <> 4'" + (seed % 4 == 3 ? "" : " --out out.csv")
                + (hasGroups ? " --per id" : "") + (mode.contains("--batch") ? "" : " --batch 20") + mode;
        try (Network network = new Network(database.port())) {
            Shell shell = Shell.on(folder, database.url().replace(":" + database.port(), ":" + network.port()))
                    .write("in.csv", input);
            boolean hasCheckpoint = !mode.contains("--no-checkpoint");

            Stats first = runToEnd(shell, network, random, line, hasCheckpoint ? " --resume" : "");
            assertAccount(first, own -> own.fate() == 1 || own.fate() == 2, List.of(1, 2));

            if (hasCheckpoint) {
                database.run("DELETE FROM refused WHERE fate = 1");
                Stats retried = runToEnd(shell, network, random, line, " --retry-rejects");
                assertAccount(retried, own -> own.fate() == 2, List.of(2));
                assertThat(retried.items("runs", "first_run"))
                        .hasSizeGreaterThan(1)
                        .containsOnly("1");
            }
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    @Execution(ExecutionMode.CONCURRENT)
    void underKeysEachRowIsDoneRejectedOrSkipped(int seed) {
        String input = createInput(new Random(seed), engineOf(seed), 3);
        Shell shell = Shell.on(folder, database.url()).write("in.csv", input);
        String line = "call book --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv --stats ~/stats.json --sum amount"
                + " --checkpoint c --once-per id" + MODES.get(seed % (MODES.size() - 1));
        Predicate<Line> isRejected = own -> own.fate() == 1 || own.fate() == 2;
        Predicate<Line> isFirstOfKey = own ->
                lines.indexOf(own) == 0 || lines.get(lines.indexOf(own) - 1).id() != own.id();

        for (Predicate<Line> isDone : List.<Predicate<Line>>of(isFirstOfKey.and(isRejected.negate()), own -> false)) {
            shell.run(line).exits(3);

            Stats stats = Stats.of(shell.read("stats.json"));
            Predicate<Line> isSkipped = isDone.or(isRejected).negate();
            assertThat(stats.members("account", "rows", "done", "rejected", "skipped", "not_run"))
                    .isEqualTo(lines.size() + " " + count(isDone) + " " + count(isRejected) + " " + count(isSkipped)
                            + " 0");
            assertThat(stats.members("sums.amount", "read", "done", "rejected", "skipped"))
                    .isEqualTo(sum(own -> true) + " " + sum(isDone) + " " + sum(isRejected) + " " + sum(isSkipped));
        }
    }

    /** Triggers log each change of the real run, so the log holds exactly what was committed. */
    @ParameterizedTest
    @MethodSource("seeds")
    @Execution(ExecutionMode.CONCURRENT)
    void aDryRunsEffectsAreTheChangesOfTheRealRun(int seed) {
        String input = createInput(new Random(seed), Engine.POSTGRESQL, 2);
        database.run(
                "CREATE TABLE total (id int PRIMARY KEY, n int); INSERT INTO total SELECT g, 0 FROM generate_series(0, 11) g",
                "CREATE TABLE part (total int REFERENCES total ON DELETE CASCADE); INSERT INTO part SELECT g % 12 FROM generate_series(1, 50) g",
                "CREATE TABLE log (name text, what text)",
                "CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log VALUES (TG_TABLE_NAME, TG_OP); RETURN NULL; END $$",
                "CREATE PROCEDURE work(id int, fate int) LANGUAGE plpgsql AS $$ BEGIN UPDATE total SET n = n + 1 WHERE total.id <= fate;"
                        + " DELETE FROM total WHERE total.id = work.id / 40 AND fate IN (1, 7); CALL book(id, fate); END $$");
        for (String table : List.of("t", "total", "part")) {
            database.run("CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON " + table
                    + " FOR EACH ROW EXECUTE FUNCTION log()");
        }
        Shell shell = Shell.on(folder, database.url()).write("in.csv", input);
        String line = (seed % 3 == 2 ? "script --sql 'CALL work(:id, :fate)'" : "call work")
                + " --in ~/in.csv"
                + List.of(
                                " --rejects ~/bad.csv",
                                " --rejects ~/bad.csv --batch 1",
                                " --rejects ~/bad.csv --commit 50 --fail-if ':fate = 5'",
                                " --rejects ~/bad.csv --max-rejects 20",
                                " --rejects ~/bad.csv --commit 25 --max-rejects 20")
                        .get(seed % 5);

        int exit = shell.run(line + " --dry-run --stats ~/stats.json").exit();
        assertThat(database.rows("SELECT * FROM log")).isEmpty();
        shell.run(line).exits(exit);

        assertThat(Stats.of(shell.read("stats.json")).items("effects", "table", "inserted", "updated", "deleted"))
                .isNotEmpty()
                .isEqualTo(database.rows("SELECT concat_ws(' ', name, count(*) FILTER (WHERE what = 'INSERT'),"
                        + " count(*) FILTER (WHERE what = 'UPDATE'), count(*) FILTER (WHERE what = 'DELETE'))"
                        + " FROM (SELECT * FROM log UNION ALL SELECT 'log', 'INSERT' FROM log) changes"
                        + " GROUP BY name ORDER BY name COLLATE \"C\""));
    }
}
