package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Firebird;
import io.github.callpipe.testkit.MySql;
import io.github.callpipe.testkit.OutsideServer;
import io.github.callpipe.testkit.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Jobs that nobody chose, run in batches and with a round trip for each call, which by default is a commit for each call
 * too. Both must give the same output, rejects, exit code and tables.
 *
 * <p>-Dcallpipe.jobs=N sets how many for each database, -Dcallpipe.seed=K the first one's seed, and
 * -Dcallpipe.launcher=PATH tries another build's command. -Dcallpipe.againstItself=true runs both sides a call at a time,
 * so that any difference is a fault of this test.
 */
class DifferentialTest {
    private static final String LAUNCHER = System.getProperty("callpipe.launcher");
    private static final boolean AGAINST_ITSELF = Boolean.getBoolean("callpipe.againstItself");
    private static final Pattern ROUND_TRIPS = Pattern.compile("([\\d,]+) round trip");

    private static final List<Integer> TELLING_POSTGRESQL_CALLS = List.of(6, 7, 12, 16, 86, 1976);
    private static final List<Integer> TELLING_POSTGRESQL_JOBS = List.of(12, 18, 39, 711, 829, 1530, 1794, 2490, 20504);
    private static final List<Integer> TELLING_MYSQL_CALLS = List.of(207);
    private static final List<Integer> TELLING_FIREBIRD_CALLS = List.of(27, 33);
    private static final List<Integer> TELLING_MARIADB_CALLS = List.of(51, 76);

    private record Outcome(int exit, List<String> output, List<String> rejects, Map<String, List<String>> tables) {}

    private record Trial(Outcome outcome, String said) {
        long roundTrips() {
            Matcher count = ROUND_TRIPS.matcher(said);
            return count.find() ? Long.parseLong(count.group(1).replace(",", "")) : 0;
        }
    }

    /** A database, as the command and as JDBC name it. */
    private record Place(String url, Sql sql, Consumer<String[]> creator, boolean batches) {
        Place(String url, Sql sql) {
            this(url, sql, sql::run, true);
        }

        Place(Database database) {
            this(database.url(), new Sql(database.jdbcUrl()));
        }
    }

    @TempDir
    Path folder;

    private static String input(RandomRoutine dice) {
        int rarity = dice.pick(15, 100, 100_000);
        BooleanSupplier isBad = () -> dice.options.rowsMayFail && dice.random.nextInt(rarity) == 0;
        return IntStream.rangeClosed(1, dice.pick(3, 30, 70, 70, 140))
                .map(dice.options::key)
                .mapToObj(n -> (isBad.getAsBoolean() ? dice.pick("x", "") : n) + ","
                        + (isBad.getAsBoolean() ? dice.pick("1.234", "1.234", "\"1,5\"") : "1") + ",a\n")
                .collect(joining("", "n,d," + RandomOptions.CONSTANT_FIELD + "\n", ""));
    }

    private Trial run(Place place, RandomRoutine routine, String line) throws Exception {
        Shell shell = Shell.on(folder, place.url()).write("out.csv", "").write("bad.csv", "");
        Map<String, List<String>> tables = new TreeMap<>();
        Shell.Result result;
        // One connection serves all tables, since making a connection takes longer than most jobs.
        try (Connection connection = DriverManager.getConnection(place.sql().url());
                Statement statement = connection.createStatement()) {
            for (String table : routine.tables) {
                statement.execute("DELETE FROM " + table);
            }
            for (String reset : routine.resets) {
                statement.execute(reset);
            }
            result = LAUNCHER == null ? shell.run(line) : shell.finish(shell.launch(LAUNCHER, line));
            for (String table : routine.tables) {
                tables.put(
                        table,
                        Sql.rows(statement, "SELECT * FROM " + table).stream()
                                .sorted()
                                .toList());
            }
        }
        return new Trial(
                new Outcome(
                        result.exit(),
                        shell.read("out.csv").lines().toList(),
                        shell.read("bad.csv").lines().toList(),
                        tables),
                result.err());
    }

    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    @Execution(ExecutionMode.CONCURRENT)
    void batchesGoAsOneCallAfterAnother(Engine engine) throws Exception {
        compare(engine, false, engine.pick(TELLING_POSTGRESQL_CALLS, TELLING_MARIADB_CALLS), this::oneCall);
    }

    private String oneCall(RandomRoutine routine) {
        new Shell(folder, Map.of()).write("in.csv", input(routine));
        return "call work";
    }

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    @Execution(ExecutionMode.CONCURRENT)
    void soDoThoseOfMySql() throws Exception {
        Place place = new Place(MySql.fresh("SET GLOBAL log_bin_trust_function_creators = 1"));
        compare(
                "MySQL",
                TELLING_MYSQL_CALLS,
                () -> place,
                random -> new RandomMariaRoutine(random, new RandomOptions(random, false, false), true),
                this::oneCall);
    }

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    @Execution(ExecutionMode.CONCURRENT)
    void soDoThoseOfFirebird() throws Exception {
        compare(
                "Firebird",
                TELLING_FIREBIRD_CALLS,
                () -> {
                    Sql sql = Firebird.fresh();
                    return new Place(sql.url(), sql);
                },
                random -> new RandomFirebirdRoutine(random, new RandomOptions(random, false, false)),
                this::oneCall);
    }

    /** Where calls are not batched, this still compares runs with a checkpoint and without one. */
    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void soDoThoseOfAnOutsideServer(OutsideServer server) throws Exception {
        Sql sql = server.fresh();
        boolean isTsql = server == OutsideServer.SQLSERVER;
        compare(
                server.toString(),
                List.of(),
                () -> new Place(sql.url(), sql, server::create, isTsql),
                random -> isTsql
                        ? new RandomTsqlRoutine(random, new RandomOptions(random, true, false))
                        : new RandomPlainRoutine(
                                random, new RandomOptions(random, false, false), server == OutsideServer.ORACLE),
                routine -> oneCall(routine)
                        + (isTsql && routine.options.flags.contains("--out-table") ? " --result ''" : ""));
    }

    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    @Execution(ExecutionMode.CONCURRENT)
    void wholeJobsGoAsOneStatementAfterAnother(Engine engine) throws Exception {
        compare(engine, true, engine.pick(TELLING_POSTGRESQL_JOBS, List.of()), routine -> {
            RandomJob job = new RandomJob(engine, routine);
            new Shell(folder, Map.of()).write("in.csv", job.input()).write("job.yaml", job.text());
            return "run ~/job.yaml";
        });
    }

    /** @param prepare writes a job's files, and gives the start of its command */
    private void compare(
            Engine engine, boolean wholeJob, List<Integer> tellingSeeds, Function<RandomRoutine, String> prepare)
            throws Exception {
        Database database = Database.fresh(engine);
        if (engine == Engine.POSTGRESQL) {
            database.run("ALTER DATABASE " + database.name() + " SET synchronous_commit = off");
        }
        compare(
                engine + (wholeJob ? " with whole jobs" : ""),
                tellingSeeds,
                () -> new Place(database),
                engine.pick(
                        random -> new RandomPgRoutine(random, new RandomOptions(random, true, wholeJob)),
                        random -> new RandomMariaRoutine(random, new RandomOptions(random, false, wholeJob), false)),
                prepare);
    }

    /**
     * @param tellingSeeds join the ordinary sample, since their jobs differ if a batch shares a transaction, repeats
     *     calls or drops results. A change to what is drawn calls for new ones.
     */
    private void compare(
            String server,
            List<Integer> tellingSeeds,
            Supplier<Place> places,
            Function<Random, RandomRoutine> routines,
            Function<RandomRoutine, String> prepare)
            throws Exception {
        boolean isSample = Integer.getInteger("callpipe.jobs") == null && Integer.getInteger("callpipe.seed") == null;
        List<Integer> first = isSample ? tellingSeeds : List.of();
        int wanted = first.size() + Integer.getInteger("callpipe.jobs", 6);
        boolean expectsBatches = !AGAINST_ITSELF;
        int refused = 0;
        int jobs = 0;
        int batched = 0;
        List<String> differences = new ArrayList<>();
        // A small sample continues until it has a job that was really batched.
        for (; jobs < wanted || (batched == 0 && jobs < 40 && expectsBatches); jobs++) {
            int seed = jobs < first.size()
                    ? first.get(jobs)
                    : Integer.getInteger("callpipe.seed", 0) + jobs - first.size();
            RandomRoutine routine = RandomRoutine.of(routines.apply(new Random(seed * 7919L + 1)));
            Place place = places.get();
            expectsBatches &= place.batches();
            String line = prepare.apply(routine) + " --in ~/in.csv" + routine.options.flags;
            place.creator().accept(routine.setup.toArray(String[]::new));
            String batch = routine.pick("", "", " --batch 6", " --batch 20");
            // With both at their least, Callpipe would promise to send no call twice, and so refuse some jobs.
            String reference = line.replace("--retries 0", "--retries 1") + " --batch 1"
                    + (line.contains("--checkpoint") || LAUNCHER != null ? "" : " --no-checkpoint");
            // Each job has the same input path, and its tables are emptied by hand.
            String again = line.contains("--start-over") || LAUNCHER != null ? "" : " --start-over";
            Trial singly = run(place, routine, reference);
            Trial together = run(place, routine, AGAINST_ITSELF ? reference : line + batch + again);
            refused += singly.outcome().exit() == 2 ? 1 : 0;
            assertThat(singly.said())
                    .as("seed " + seed)
                    .doesNotContain(
                            "Cannot continue",
                            "syntax error",
                            "SQL syntax",
                            "database refuses",
                            "names no field",
                            "job.yaml:");
            batched += together.roundTrips() < singly.roundTrips() / 2 ? 1 : 0;
            if (!together.outcome().equals(singly.outcome())) {
                differences.add("seed " + seed + ": " + line + batch + "\n"
                        + (line.startsWith("run") ? Files.readString(folder.resolve("job.yaml")) + "\n" : "")
                        + String.join(";\n", routine.setup)
                        + "\nsingly: " + singly.outcome() + "\n" + last(singly.said()) + "\nbatched: "
                        + together.outcome() + "\n" + last(together.said()));
            }
        }
        System.out.println(server + ": " + jobs + " jobs, " + refused + " of them refused and " + batched
                + " run to their end in fewer than half the round trips; " + differences.size() + " differ: "
                + differences.stream()
                        .map(text -> text.substring(0, text.indexOf(':')))
                        .limit(40)
                        .toList());
        assertThat(differences.stream().limit(3)).isEmpty();
        if (expectsBatches) {
            assertThat(batched).as("jobs that were really batched").isGreaterThanOrEqualTo(Math.max(1, wanted / 10));
        }
    }

    private static String last(String said) {
        return said.substring(Math.max(0, said.length() - 700));
    }
}
