package io.github.callpipe.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.util.QueryExecutionListener;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On local Spark, which tries each task three times, and real PostgreSQL. */
class SparkTest {
    private static SparkSession spark;

    private final Database database = Database.fresh(Engine.POSTGRESQL, """
            CREATE TABLE t (n bigint, pid int DEFAULT pg_backend_pid(), began timestamptz DEFAULT now());
            CREATE SEQUENCE attempts;
            CREATE TYPE pair AS (a int, b text[]);
            CREATE FUNCTION facts(id bigint, INOUT at timestamptz, OUT half numeric, OUT day date, OUT pair pair) LANGUAGE sql
              AS 'SELECT at + interval ''1 hour'', id / 2.0::numeric(2,1), DATE ''2024-02-28'' + id::int, ROW(id, ARRAY[''x''])::pair';
            CREATE FUNCTION upto(id bigint) RETURNS TABLE (i int) LANGUAGE sql AS 'SELECT generate_series(1, id::int % 3)';
            CREATE FUNCTION third(id bigint) RETURNS numeric RETURN id / 3.0;
            CREATE FUNCTION logged(id bigint) RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (id) RETURNING 1';
            CREATE PROCEDURE put(id bigint, dies bigint DEFAULT -1) LANGUAGE plpgsql AS $$ BEGIN
              INSERT INTO t VALUES (id);
              IF id = dies AND nextval('attempts') < 3 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF;
              ASSERT id >= 0;
            END $$""");

    @BeforeAll
    static void start() {
        spark = SparkSession.builder()
                .master("local[2,3]")
                .config("spark.ui.enabled", false)
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.sql.shuffle.partitions", 2)
                .config("spark.sql.session.timeZone", "UTC")
                .getOrCreate();
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    private Map<String, String> options(String routine, String... more) {
        Map<String, String> options =
                new HashMap<>(Map.of("url", database.url(), "password", "hunter2", "routine", routine));
        Stream.of(more).map(pair -> pair.split("=", 2)).forEach(pair -> options.put(pair[0], pair[1]));
        return options;
    }

    private void write(Dataset<?> rows, String... options) {
        rows.write()
                .format("callpipe")
                .options(options("put", options))
                .mode("append")
                .save();
    }

    private String stored() {
        return database.value("SELECT count(*), count(DISTINCT n) FROM t");
    }

    @Test
    void theSchemaComesFromTheSignature() {
        Dataset<Row> rows = CallpipeSpark.enrich(
                spark.sql("SELECT 1L AS id, TIMESTAMP '2024-03-10 07:30:00Z' AS at, map(1, 2.5) AS other"),
                options("facts"));
        assertThat(rows.schema().simpleString())
                .isEqualTo(
                        "struct<id:bigint,at:timestamp,other:map<int,decimal(2,1)>,half:decimal(38,18),day:date,pair:struct<a:int,b:array<string>>>");
        assertThat(rows.toJSON().collectAsList()).containsExactly("""
                {"id":1,"at":"2024-03-10T08:30:00.000Z","other":{"1":2.5},"half":0.500000000000000000,"day":"2024-02-29","pair":{"a":1,"b":["x"]}}""");
        assertThat(CallpipeSpark.enrich(spark.range(0, 12_000, 1, 2).toDF(), options("upto"))
                        .selectExpr("count(*)", "sum(id * i)")
                        .first()
                        .toString())
                .isEqualTo("[12000,96004000]");
    }

    @Test
    void aValueThatSparkWouldRoundFails() {
        assertThatThrownBy(() -> CallpipeSpark.enrich(spark.range(1, 2).toDF(), options("third"))
                        .collectAsList())
                .hasMessageContaining("cannot hold '0.33333333333333333333'");
        assertThat(CallpipeSpark.enrich(spark.range(1, 2).toDF(), options("third", "result-type=text"))
                        .first()
                        .get(1))
                .isEqualTo("0.33333333333333333333");
    }

    @Test
    void enrichingWritesOnlyIfRepeatsAreHarmless() {
        assertThatThrownBy(() -> CallpipeSpark.enrich(spark.range(3).toDF(), options("logged"))
                        .collectAsList())
                .hasMessageContaining("read-only transaction");
        assertThat(stored()).isEqualTo("0|0");
        assertThat(CallpipeSpark.enrich(spark.range(3).toDF(), options("logged", "repeatable=true"))
                        .collectAsList())
                .hasSize(3);
        assertThat(stored()).isEqualTo("3|3");
    }

    @Test
    void eachRowTakesEffectOnceThoughTasksFailMidway() {
        // One task loses its connection twice after its first commit, and another fails in Spark after its first.
        Dataset<Row> rows = spark.range(0, 14_000, 1, 2).toDF().filter((FilterFunction<Row>) row -> {
            if (row.getLong(0) == 13_000 && TaskContext.get().attemptNumber() == 0) {
                throw new IllegalStateException("the executor is lost");
            }
            return true;
        });
        write(rows, "run=march", "key=id", "arg.dies=6000");
        assertThat(database.value("SELECT last_value FROM attempts")).isEqualTo("3");
        assertThat(stored()).isEqualTo("14000|14000");
        write(spark.range(0, 15_000, 1, 5), "run=march", "key=id");
        assertThat(stored()).isEqualTo("15000|15000");
    }

    @Test
    void eachRowIsWrittenInATransactionOfItsOwn() {
        write(spark.range(0, 500, 1, 1), "run=march", "key=id");
        assertThat(database.value("SELECT count(DISTINCT began) FROM t")).isEqualTo("500");
    }

    @Test
    void twoAttemptsAtOnceDoubleNothing() {
        Runnable attempt = () -> write(spark.range(0, 6000, 1, 1), "run=twins", "key=id");
        CompletableFuture<Void> twin = CompletableFuture.runAsync(attempt, task -> new Thread(task).start());
        attempt.run();
        twin.join();
        assertThat(stored()).isEqualTo("6000|6000");
    }

    @Test
    void aKeyOfSeveralColumnsAndRejectsThatAreFedBack(@TempDir Path folder) {
        Dataset<Row> rows = spark.range(-2, 8, 1, 2).selectExpr("id", "id % 2 AS `a.b`", "(id + 2) div 2 AS c");
        String[] options = {"run=r", "key=a.b, c", "rejects=" + folder.resolve("bad"), "driver=org.postgresql.Driver"};
        write(rows, options);
        Dataset<Row> rejects = spark.read().parquet(folder.resolve("bad").toString());
        assertThat(rejects.select("id", "error_code").collectAsList().toString())
                .isEqualTo("[[-2,P0004], [-1,P0004]]");
        options[2] = "rejects=" + folder.resolve("worse");
        write(rejects.withColumn("id", functions.expr("id + 100")), options);
        options[1] = "key=c,a.b";
        write(rows, options);
        assertThat(stored()).isEqualTo("10|10");
        assertThat(spark.read().parquet(folder.resolve("worse").toString()).count())
                .isZero();
        assertThatThrownBy(() -> write(rows, "repeatable=true", "driver=no.Such"))
                .hasMessageContaining("spark.jars");
    }

    @Test
    void aJobOfSeveralStepsEnrichesAndWrites(@TempDir Path folder) throws IOException {
        String job = "job=" + Files.writeString(folder.resolve("job.yaml"), """
                in: ignored.csv
                steps:
                  - fields: {rename: {note: label}, convert: [{name: label, case: upper}]}
                  - select: SELECT :id * ${FACTOR}::int AS bigger
                    fail-if: ":id = 2"
                  - call: ${then}
                    map: {id: bigger}
                    when: ":id > 0"
                """);
        Dataset<Row> rows = spark.range(0, 3, 1, 1).selectExpr("id", "'x' AS note", "map(1, 2) AS other");
        Map<String, String> options = options("", job, "var.FACTOR=5", "var.then=upto", "rejects=true");
        options.remove("routine");
        assertThat(CallpipeSpark.enrich(rows, options)
                        .selectExpr("id", "label", "other[1]", "i", "error_code")
                        .collectAsList()
                        .toString())
                .isEqualTo("[[0,X,2,null,null], [1,X,2,1,null], [1,X,2,2,null], [2,x,2,null,45Z01]]");
        options.putAll(Map.of("var.then", "put", "run", "r", "key", "id", "rejects", folder + "/bad"));
        rows.write().format("callpipe").options(options).mode("append").save();
        assertThat(database.rows("SELECT n FROM t")).containsExactly("5");
    }

    @Test
    void aHookAfterOpenRunsOnceForAPartition(@TempDir Path folder) throws IOException {
        String job = "job=" + Files.writeString(folder.resolve("job.yaml"), """
                hooks: {after-open: CREATE TEMP TABLE seen (n bigint); INSERT INTO t VALUES (-1)}
                steps:
                  - {script: null, sql: 'INSERT INTO seen VALUES (:id)'}
                  - call: put
                """);
        Map<String, String> options = options("", job, "run=r", "key=id");
        options.remove("routine");
        spark.range(0, 5001, 1, 1)
                .write()
                .format("callpipe")
                .options(options)
                .mode("append")
                .save();
        assertThat(stored()).isEqualTo("5002|5002");
    }

    @Test
    void oldTimesAndColumnsWithTheNamesOfRejectsKeepTheirValues() {
        database.run("CREATE FUNCTION told(at timestamptz, day date, error_code text, error_message text) RETURNS text"
                + " RETURN concat_ws('|', at AT TIME ZONE 'UTC', day, error_code, error_message)");
        Dataset<Row> rows = spark.sql(
                "SELECT TIMESTAMP '0001-01-01 00:00:00Z' AS at, DATE '1500-06-01' AS day, 'E1' AS error_code, 'mine' AS error_message");
        assertThat(CallpipeSpark.enrich(rows, options("told", "rejects=true"))
                        .select("result", "error_code_1", "error_code")
                        .first()
                        .toString())
                .isEqualTo("[0001-01-01 00:00:00|1500-06-01|E1|mine,E1,null]");
    }

    @Test
    void aComputedColumnWorksOrTheMessageHasItsCast() {
        database.run("CREATE FUNCTION sevenths(x numeric) RETURNS numeric RETURN x * 0.143");
        Dataset<Row> rows = spark.range(4, 5).selectExpr("id AS qty", "id / 3.0", "CAST(id AS double) / 3 AS x");
        assertThat(CallpipeSpark.enrich(rows, options("sevenths", "map.x=(id / 3.0)"))
                        .first()
                        .getDecimal(3))
                .isEqualByComparingTo("0.190666619");
        assertThatThrownBy(() -> CallpipeSpark.enrich(rows, options("sevenths")).first())
                .hasMessageContaining("Column x is double. To round it first, use CAST(x AS decimal(18,4))");
        String cast = "CAST(ROUND(`(id / 3.0)`) AS bigint)";
        assertThatThrownBy(() -> write(rows, "repeatable=true", "map.id=(id / 3.0)"))
                .hasMessageContaining(cast);
        write(rows.selectExpr(cast + " AS id"), "repeatable=true");
        assertThat(database.rows("SELECT n FROM t")).containsExactly("1");
    }

    @Test
    void aStreamTakesEffectOnceThroughRestarts(@TempDir Path folder) throws Exception {
        Path inbox = Files.createDirectory(folder.resolve("in"));
        Callable<Object> query = () -> {
            spark.readStream()
                    .schema("k bigint, id bigint")
                    .csv(inbox.toString())
                    .writeStream()
                    .format("callpipe")
                    .options(options("put", "run=s", "key=k", "rejects=" + folder.resolve("bad")))
                    .option("checkpointLocation", folder.resolve("checkpoint").toString())
                    .trigger(Trigger.AvailableNow())
                    .start()
                    .awaitTermination();
            return stored();
        };
        Files.writeString(inbox.resolve("a.csv"), "1,1\n2,2\n2,2\n3,-3\n5,-5\n5,5\n5,55\n");
        assertThat(query.call()).isEqualTo("3|3");
        // This simulates a crash between the database's commit and Spark's own.
        Files.delete(folder.resolve("checkpoint/commits/0"));
        Files.deleteIfExists(folder.resolve("checkpoint/commits/.0.crc"));
        Files.writeString(inbox.resolve("b.csv"), "2,2\n4,4\n");
        query.call();
        assertThat(query.call()).isEqualTo("4|4");
        assertThat(spark.read()
                        .parquet(folder.resolve("bad").toString())
                        .select("id")
                        .collectAsList()
                        .toString())
                .isEqualTo("[[-3]]");
    }

    @Test
    void connectionsAreCapped() {
        write(spark.range(0, 100, 1, 20), "repeatable=true", "connections=3");
        assertThat(database.value("SELECT count(*), count(DISTINCT pid) FROM t"))
                .isEqualTo("100|3");
    }

    @Test
    void whatWouldLoseOrDoubleRowsIsRefused() {
        assertThatThrownBy(() -> write(spark.range(3))).hasMessageContaining("run and key");
        assertThatThrownBy(() -> write(spark.range(3).selectExpr("id", "id % 2 AS k"), "run=a", "key=k"))
                .hasMessageContaining("k is 0 in 2 rows");
        assertThatThrownBy(() -> write(spark.range(3), "run=a", "kee=id")).hasMessageContaining("no option kee");
        assertThat(stored()).isEqualTo("0|0");
    }

    @Test
    void aFailingRowFailsTheJobAndItsRetriesRepeatNoEarlierRow() {
        assertThatThrownBy(() -> write(spark.range(3, -2, -1, 1), "run=a", "key=id"))
                .hasMessageContainingAll("the row with key -1", "P0004");
        assertThat(stored()).isEqualTo("4|4");
    }

    @Test
    void passwordsStayOutOfPlansAndLogs() throws Exception {
        CompletableFuture<String> plan = new CompletableFuture<>();
        spark.listenerManager().register(new QueryExecutionListener() {
            @Override
            public void onSuccess(String action, QueryExecution execution, long nanos) {
                if (execution.toString().contains("CallpipeFormat")) {
                    plan.complete(execution.toString());
                }
            }

            @Override
            public void onFailure(String action, QueryExecution execution, Exception error) {}
        });
        String url = "url=" + database.url().replace("@", ":hunter2@");
        write(spark.range(3), "repeatable=true", url);
        assertThat(plan.get()).contains("put").doesNotContain("hunter2");
        assertThat(CallpipeSpark.enrich(spark.range(3).toDF(), options("upto", url))
                        .queryExecution()
                        .toString())
                .doesNotContain("hunter2");
        assertThat(Path.of("target/spark.log")).content().contains("task").doesNotContain("hunter2");
    }
}
