package io.github.callpipe;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.TimeZone;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** All that the command can do, through the library. */
@Tag("server")
class JobApiTest {
    private record Order(int customerId, String sku, int qty) {}

    private record Booked(long customerId, BigDecimal price) {}

    private static final Job BOOKING = Job.of(Step.call("price").result("price"), Step.call("book"));

    private static Database shop(Engine engine) {
        return Database.fresh(
                engine,
                "CREATE TABLE booked (customer_id int, price numeric(10,2) CHECK (price > 0))",
                engine.pick(
                        "CREATE FUNCTION price(p_qty int) RETURNS numeric(10,2) LANGUAGE sql RETURN 2.50 * p_qty",
                        "CREATE FUNCTION price(p_qty int) RETURNS numeric(10,2) DETERMINISTIC RETURN 2.50 * p_qty"),
                engine.pick(
                        "CREATE PROCEDURE book(p_customer_id int, p_price numeric) LANGUAGE sql AS 'INSERT INTO booked VALUES (p_customer_id, p_price)'",
                        "CREATE PROCEDURE book(p_customer_id int, p_price numeric(10,2)) INSERT INTO booked VALUES (p_customer_id, p_price)"));
    }

    private static List<Order> orders(int... quantities) {
        return IntStream.range(0, quantities.length)
                .mapToObj(i -> new Order(i + 1, "LAMP", quantities[i]))
                .toList();
    }

    private static Stream<Order> many(int count) {
        return IntStream.rangeClosed(1, count).mapToObj(n -> new Order(n, "LAMP", 1));
    }

    @ParameterizedTest
    @EnumSource
    void aFailureTellsItsCodeItsCauseAndTheWayOn(Engine engine) {
        Database database = shop(engine);
        List<Booked> results = new ArrayList<>();
        PreparedJob booking = Fixtures.on(database).prepare(BOOKING);
        CallpipeException failure =
                Fixtures.failure(() -> booking.run(Source.of(orders(2, 4, 0, 1)), Sink.of(Booked.class, results::add)));

        assertThat(results)
                .containsExactly(new Booked(1, new BigDecimal("5.00")), new Booked(2, new BigDecimal("10.00")));
        assertThat(database.rows("SELECT customer_id FROM booked ORDER BY 1")).containsExactly("1", "2");
        assertThat(failure.code()).isEqualTo(CallpipeException.Code.DATABASE_ERROR);
        assertThat(failure.getCause())
                .isInstanceOfSatisfying(
                        SQLException.class,
                        cause ->
                                assertThat(cause.getSQLState()).startsWith("23").isEqualTo(failure.sqlState()));
        assertThat(failure.remedies())
                .extracting(remedy -> remedy.setting() + remedy.values())
                .containsExactly("rejects[]", "from-row[3]");
        assertThat(failure)
                .hasMessageContainingAll("row 3 failed: step book", "To resume from row 3, use fromRow(3).")
                .hasMessageNotContaining("--");
    }

    @Test
    void anErrorFromInsideABatchHasACauseToo() {
        CallpipeException failure = Fixtures.failure(() -> TestCall.of(Fixtures.on(shop(Engine.POSTGRESQL)), "book")
                .map("p_price", "qty")
                .list(orders(1, 0, 1), Row.class));
        assertThat(failure.getCause())
                .isInstanceOfSatisfying(
                        SQLException.class,
                        cause -> assertThat(cause.getSQLState()).isEqualTo("23514"));
    }

    @Test
    void refusalsHaveCodesAndNameMethods() {
        Callpipe callpipe = Fixtures.on(shop(Engine.POSTGRESQL));
        assertThat(Fixtures.failure(() -> callpipe.prepare(Job.of(Step.call("prices")))))
                .hasMessageContaining("Did you mean public.price?")
                .extracting(CallpipeException::code)
                .isEqualTo(CallpipeException.Code.UNKNOWN_ROUTINE);
        assertThat(Fixtures.failure(() -> TestCall.of(callpipe, "book").list(orders(1), Row.class)))
                .hasMessageContaining("use map()")
                .extracting(CallpipeException::code)
                .isEqualTo(CallpipeException.Code.UNMATCHED_PARAMETERS);
        assertThat(Fixtures.failure(() -> BOOKING.startOver().retryRejects().validate()))
                .hasMessage("Pass either startOver() or retryRejects().");
    }

    @Test
    void everyMethodThatAMessageNamesExists() {
        List<String> methods = Stream.of(
                        Job.class,
                        Run.class,
                        Step.class,
                        Step.OfCall.class,
                        Step.OfScript.class,
                        Step.OfSelect.class,
                        Session.class,
                        Source.class,
                        Source.FolderOwner.class,
                        Checkpoints.class,
                        Check.class,
                        Callpipe.class,
                        io.github.callpipe.Database.class)
                .flatMap(type -> Stream.of(type.getMethods()))
                .map(method -> method.getName() + "()")
                .toList();
        assertThat(Stream.of(Setting.values())
                        .map(setting -> Wording.java().name(setting.key()))
                        .filter(name -> name.endsWith(")"))
                        .flatMap(name -> Stream.of(name.split(" or ", -1))))
                .hasSizeGreaterThan(35)
                .isSubsetOf(methods);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 20})
    void aRunOfAPreparedJobCostsItsCallsAndItsCommit(int rows) throws Exception {

        Database database = shop(Engine.POSTGRESQL);
        database.run("ALTER DATABASE " + database.name() + " SET TimeZone = '"
                + TimeZone.getDefault().getID() + "'");
        try (Network network = new Network(database.port());
                HikariDataSource pool = pool(database.through(network.port()), 1)) {
            Step reading = Step.call("price");
            for (Step step : List.of(
                    reading,
                    Step.call("book").map("p_price", "qty"),
                    Step.script("INSERT INTO booked VALUES (:customer_id, :qty)"))) {
                PreparedJob job = Callpipe.on(pool)
                        .withClock(new ManualClock())
                        .prepare(Job.of(step).batch(20));
                for (int run = 0; run < 2; run++) {
                    StringBuilder sent = new StringBuilder();
                    network.decide(message -> {
                        synchronized (sent) {
                            sent.append(message);
                        }
                        return Network.Fate.PASS;
                    });
                    // The server commits a batch that writes by itself.
                    int expected = rows > 1 && !step.equals(reading) ? 1 : 2;
                    assertThat(job.run(Source.of(many(rows))).roundTrips()).isEqualTo(expected);
                    // The driver waits for the server after each Sync message.
                    synchronized (sent) {
                        assertThat(Pattern.compile("S\0\0\0\4").matcher(sent).results())
                                .hasSize(expected);
                    }
                }
            }
        }
    }

    @Test
    void aRunOfAPreparedJobReadsNoCatalogOnMariaDb() throws Exception {
        Database database = shop(Engine.MARIADB);
        try (Network network = new Network(database.port());
                HikariDataSource pool = pool(database.through(network.port()), 1)) {
            PreparedJob job = Callpipe.on(pool).prepare(BOOKING);
            List<String> sent = new CopyOnWriteArrayList<>();
            network.decide(message -> {
                sent.add(message);
                return Network.Fate.PASS;
            });
            assertThat(job.list(Source.of(orders(2)), Booked.class)).hasSize(1);
            assertThat(String.join("", sent))
                    .contains("COMMIT")
                    .doesNotContainIgnoringCase("information_schema", "@@version", "time_zone");
        }
    }

    private static HikariDataSource pool(Database database, int size) {
        // The pool's own test of an idle connection is no round trip of the run's.
        System.setProperty("com.zaxxer.hikari.aliveBypassWindowMs", "600000");
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(database.jdbcUrl());
        pool.setMaximumPoolSize(size);
        return pool;
    }

    @Test
    void aPreparedJobRunsInTheDatabasesZoneAndLeavesThePoolsAlone() throws SQLException {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE FUNCTION zone() RETURNS text LANGUAGE sql RETURN current_setting('TimeZone')");
        database.run("ALTER DATABASE " + database.name() + " SET TimeZone = 'Asia/Tokyo'");
        try (HikariDataSource pool = pool(database, 1)) {
            PreparedJob job = Callpipe.on(pool).prepare(Job.of(Step.call("zone")));
            assertThat(List.of(job.newRun().list(String.class), job.newRun().list(String.class)))
                    .containsOnly(List.of("Asia/Tokyo"));
            try (Connection own = pool.getConnection()) {
                assertThat(TestCall.of(Callpipe.on(own), "zone").once().get(0))
                        .containsEntry("result", TimeZone.getDefault().getID());
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void manyThreadsAndSeveralConnectionsShareAPreparedJob(Engine engine) {
        Database database = shop(engine);
        try (HikariDataSource pool = pool(database, 8)) {
            PreparedJob job = Callpipe.on(pool).prepare(BOOKING.parallel(2).key("customerId"));
            List<CompletableFuture<List<Booked>>> runs = IntStream.range(0, 3)
                    .mapToObj(i -> CompletableFuture.supplyAsync(
                            () -> job.list(Source.of(many(40)), Booked.class), task -> new Thread(task).start()))
                    .toList();
            assertThat(runs)
                    .allSatisfy(run -> assertThat(run.join())
                            .extracting(Booked::customerId)
                            .containsExactlyElementsOf(
                                    LongStream.rangeClosed(1, 40).boxed().toList()));
        }
        assertThat(database.value("SELECT count(*) FROM booked")).isEqualTo("120");
    }

    @Test
    void oneConnectionCannotRunInParallel() throws SQLException {
        try (Connection connection = shop(Engine.POSTGRESQL).connect()) {
            assertThat(Fixtures.failure(() -> Callpipe.on(connection)
                            .newRun(BOOKING.parallel(2))
                            .from(Source.of(many(3)))
                            .execute()))
                    .matches(CallpipeException::isRefused)
                    .hasMessageContaining("further connections");
        }
    }

    @ParameterizedTest
    @EnumSource
    void hooksAQueryAScriptAndATableMakeOneJob(Engine engine) {
        Database database = shop(engine).run("CREATE TABLE log (n int, added int)");
        Job job = Job.of(Step.script("INSERT INTO booked VALUES (:n, 1)").counts("inserted=added"))
                .hook(
                        Job.Hook.BEFORE_LOOP,
                        "CREATE TEMPORARY TABLE work AS SELECT 1 AS n UNION SELECT 2 UNION SELECT 3")
                .outTable("log")
                .commitEvery(2)
                .skipRows("2");
        PreparedJob prepared =
                Callpipe.on(io.github.callpipe.Database.at(database.url())).prepare(job);
        for (int run = 0; run < 2; run++) {
            assertThat(prepared.newRun()
                            .fromQuery("SELECT n FROM work ORDER BY n")
                            .execute()
                            .scriptRowsInserted())
                    .isEqualTo(2);
        }
        assertThat(database.rows("SELECT * FROM log ORDER BY n")).containsExactly("1|1", "1|1", "3|1", "3|1");
    }

    @Test
    void aRefusalLeavesNoHookInTheCallersTransaction() throws SQLException {
        Database database = shop(Engine.POSTGRESQL);
        try (Connection connection = database.connect()) {
            connection.setAutoCommit(false);
            Job job = Job.of(Step.call("missing")).hook(Job.Hook.BEFORE_LOOP, "INSERT INTO booked VALUES (9, 9)");
            assertThat(Fixtures.failure(() -> Callpipe.on(connection)
                            .newRun(job)
                            .from(Source.of(many(1)))
                            .execute()))
                    .matches(CallpipeException::isRefused);
            Callpipe.on(connection).prepare(BOOKING).run(Source.of(many(1)));
            connection.commit();
        }
        assertThat(database.rows("SELECT customer_id FROM booked")).containsExactly("1");
    }

    @Test
    void aStreamMakesNoCallThatNobodyAskedFor() {
        Database database = shop(Engine.POSTGRESQL);
        PreparedJob job = Fixtures.on(database)
                .prepare(Job.of(Step.call("book").map("p_price", "qty"))
                        .batch(10)
                        .commitEvery(10));
        try (Stream<Order> booked = job.stream(Source.of(many(1000)), Order.class)) {
            assertThat(database.value("SELECT count(*) FROM booked")).isEqualTo("0");
            assertThat(booked.limit(15).toList()).isEqualTo(many(15).toList());
        }
        assertThat(database.value("SELECT count(*) FROM booked")).isEqualTo("20");
    }

    @Test
    void aStreamGivesAllCommittedRowsBeforeItsFailure() {
        List<Integer> seen = new ArrayList<>();
        TestCall call = TestCall.of(Fixtures.on(shop(Engine.POSTGRESQL)), "book")
                .map("p_price", "qty")
                .commitEvery(2500);
        List<Order> orders = Stream.concat(many(2600), orders(0).stream()).toList();
        try (Stream<Order> booked = call.stream(orders, Order.class)) {
            assertThat(Fixtures.failure(() -> booked.forEach(order -> seen.add(order.customerId())))
                            .nextRow())
                    .isEqualTo(2501);
        }
        assertThat(seen).isEqualTo(IntStream.rangeClosed(1, 2500).boxed().toList());
    }

    @Test
    void anOutputThatDoesNotFitCommitsNothingOfItsBatch() {
        record Small(byte customerId) {}
        record Other(String colour) {}
        Database database = shop(Engine.POSTGRESQL);
        TestCall call = TestCall.of(Fixtures.on(database), "book")
                .map("p_price", "qty")
                .batch(100)
                .commitEvery(100);
        assertThat(Fixtures.failure(() -> call.list(orders(1), Other.class)))
                .matches(CallpipeException::isRefused)
                .hasMessageContaining("colour matches none of the fields customerId, sku, qty");
        assertThat(Fixtures.failure(() -> call.list(many(200).toList(), Small.class)))
                .hasMessageContaining("'128' does not fit byte");
        assertThat(database.value("SELECT count(*) FROM booked")).isEqualTo("100");
    }

    @ParameterizedTest
    @EnumSource
    void aKeyIsDoneOnceAndARejectsKeyIsTriedAgain(Engine engine) {
        Database database = shop(engine);
        PreparedJob job = Fixtures.on(database).prepare(BOOKING);
        List<Row> rejects = new ArrayList<>();
        job.newRun()
                .from(Source.of(orders(1, 0, 1)))
                .rejects(Sink.of(rejects::add))
                .oncePer("night", "customerId")
                .execute();
        Summary second = job.newRun()
                .from(Source.of(orders(1, 1, 1, 1)))
                .oncePer("night", "customerId")
                .execute();
        assertThat(rejects).hasSize(1);
        assertThat(List.of(second.rowsSkipped(), second.rowsRead())).containsExactly(2L, 2L);
        assertThat(database.rows("SELECT customer_id FROM booked ORDER BY 1")).containsExactly("1", "2", "3", "4");
    }

    /** Once the run has committed its first row, another does the first two. */
    private static void assertOvertaken(Database database, UnaryOperator<Run> ready) {
        PreparedJob job = Fixtures.on(database).prepare(BOOKING.batch(1));
        Sink racing = Sink.of(row -> job.newRun()
                .from(Source.of(orders(1, 1)))
                .oncePer("night", "customerId")
                .execute());
        CallpipeException failure = Fixtures.failure(() -> ready.apply(job.newRun())
                .to(racing)
                .oncePer("night", "customerId")
                .execute());
        assertThat(failure.code()).isEqualTo(CallpipeException.Code.OVERTAKEN);
        assertThat(database.rows("SELECT customer_id FROM booked ORDER BY 1")).containsExactly("1", "2");
    }

    @Test
    void aRunThatAnotherOvertakesSaysSo() {
        assertOvertaken(shop(Engine.POSTGRESQL), run -> run.from(Source.of(orders(1, 1, 1))));
    }

    @ParameterizedTest
    @EnumSource
    void soDoesOneThatRejectsWhatTheOtherHasDone(Engine engine) {
        assertOvertaken(
                shop(engine).run("CREATE UNIQUE INDEX once ON booked (customer_id)"),
                run -> run.from(Source.of(orders(1, 1))).rejects(Sink.of(row -> {})));
    }

    @Test
    void aCheckpointIsFreeAgainWhenItsRunHasEnded() {
        Callpipe callpipe = Fixtures.on(shop(Engine.POSTGRESQL));
        Job job = BOOKING.checkpoint("night");
        try (Session session = callpipe.open()) {
            assertThat(Fixtures.failure(() -> callpipe.newRun(job)
                                    .on(session)
                                    .from(Source.of(orders(1, 0, 1)))
                                    .execute())
                            .remedies())
                    .extracting(Remedy::action)
                    .contains(Remedy.Action.RUN_AGAIN);
            assertThat(callpipe.newRun(job)
                            .from(Source.of(orders(1, 1, 1)))
                            .execute()
                            .rowsRead())
                    .isEqualTo(2);
        }
    }

    @Test
    void aSessionShowsTheCatalogAndChecksAJob() {
        try (Session session = Fixtures.on(shop(Engine.POSTGRESQL)).open()) {
            assertThat(session.catalog()
                            .describe(session.catalog().findOne("price", null))
                            .resultFields())
                    .singleElement()
                    .extracting(Field::type)
                    .isInstanceOf(Type.Fractional.class);
            assertThat(session.check(null)
                            .job(BOOKING, List.of(new Field("qty", Type.TEXT)))
                            .table("nowhere", false)
                            .findings())
                    .extracting(Check.Finding::step)
                    .containsExactly("book", null);
            session.exposeOnly(List.of("pr*"));
            assertThat(session.catalog().routines()).extracting(Routine::name).containsExactly("price");
        }
    }

    @Test
    void notesGoToTheSystemLogger() {
        java.util.logging.Logger logger = java.util.logging.Logger.getLogger("io.github.callpipe");
        List<String> logged = new CopyOnWriteArrayList<>();
        logger.setLevel(java.util.logging.Level.FINE);
        logger.setFilter(entry -> !logged.add(entry.getMessage()));
        try {
            Fixtures.on(shop(Engine.POSTGRESQL)).prepare(BOOKING).run(Source.of(List.of()));
        } finally {
            logger.setFilter(null);
            logger.setLevel(null);
        }
        assertThat(logged).contains("The input is empty.");
    }
}
