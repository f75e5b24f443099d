package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Server;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Starting, stopping, and outliving the database. */
class ServeLifeTest {
    private static final int CLIENTS = 64;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "--host 0.0.0.0 --expose shop.* --no-token,--no-token",
        "--no-token --token-file ~/token,cannot be used with",
        "--host 0.0.0.0 --token-file ~/token,--expose",
        "--token-file ~/empty,token alone",
        "--job ~/own-sql.yaml,would name the SQL",
        "--job ~/absent.yaml,no such file",
        "--port 65536,--port"
    })
    void refusesToStart(String flags, String cause) {
        Shell.on(folder, "demo")
                .write("token", "word")
                .write("empty", "\n")
                .write("own-sql.yaml", "steps: [{script: , sql-field: sql}]")
                .run("serve " + flags)
                .exits(2)
                .says(cause);
    }

    @Test
    void onMariaDbATokenGuardsWhatIsExposedAndSigtermLetsRequestsFinish() throws Exception {
        Database database = Shell.puts(Engine.MARIADB)
                .run(
                        "CREATE FUNCTION input(n int) RETURNS int RETURN n",
                        "CREATE FUNCTION mark() RETURNS int RETURN @seen := COALESCE(@seen, 0) + 1");
        String[] token = {"Authorization", "Bearer hunter2", "Idempotency-Key", "a"};
        try (Served api = new Served(
                Shell.on(folder, database.url()).write("token", "hunter2\n"),
                "--token-file token --expose put --expose mark")) {
            for (String path : List.of("/routines", "/openapi.json", "/workbench/routines")) {
                api.get(path).is(401);
            }
            api.post("/routines/put", "{'n': 1}", "Authorization", "Bearer hunter")
                    .is(401);
            api.post("/routines/input", "{'n': 1}", token).is(404);
            api.get("/health").is(200);
            for (int i = 0; i < 2; i++) {
                api.post("/routines/put", "{'n': 2}", token).is(200, "\"twice\":4");
                api.post("/routines/mark", "{}", token[0], token[1]).is(200, "\"result\":1");
            }
            CompletableFuture<Served.Reply> slow = api.begin("/routines/put", "{'n': -3}", token[0], token[1]);
            Shell.await(
                    "the call runs",
                    () -> database.value(
                                    "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep' AND DB = DATABASE()")
                            .equals("1"));
            api.process.destroy();
            slow.join().is(200);
            assertThat(api.shell.finish(api.process).exits(130).err()).doesNotContain("hunter2");
        }
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("-3", "2");
    }

    /** The database is killed halfway. -Dcallpipe.loadSeconds sets how long the clients write. */
    @Test
    void underLoadARestartLosesAndDoublesNothing() throws Exception {
        long seconds = Long.getLong("callpipe.loadSeconds", 6);
        // The second compiler pays off only in a long run.
        String compilers = "-XX:TieredStopAtLevel=" + (seconds < 30 ? 1 : 4);
        ExecutorService clients = Executors.newFixedThreadPool(CLIENTS);
        try (Server server = new Server(Engine.POSTGRESQL)) {
            Database database = Shell.puts(server, Engine.POSTGRESQL);
            try (Served api = new Served(Shell.on(folder, database.url()), "", "-Xss4m", compilers)) {
                AtomicInteger numbers = new AtomicInteger();
                Map<Integer, Long> nanos = new ConcurrentHashMap<>();
                AtomicInteger retries = new AtomicInteger();
                long start = System.nanoTime();
                List<Future<?>> running = Stream.<Future<?>>generate(() -> clients.submit(() -> {
                            while (System.nanoTime() - start < TimeUnit.SECONDS.toNanos(seconds)) {
                                int n = 2 * numbers.incrementAndGet() + 1;
                                long sent = System.nanoTime();
                                retries.addAndGet(write(api, n));
                                nanos.put(n, System.nanoTime() - sent);
                            }
                        }))
                        .limit(CLIENTS)
                        .toList();
                Thread.sleep(500 * seconds);
                server.kill();
                api.get("/health").is(503);
                assertThat(api.statusOf("HEAD /health HTTP/1.1\nHost: localhost\n\n"))
                        .isEqualTo("503");
                server.restart();
                for (Future<?> client : running) {
                    client.get();
                }
                double elapsed = (System.nanoTime() - start) / 1e9;
                assertThat(retries).hasPositiveValue();
                assertThat(database.rows("SELECT n FROM t ORDER BY n"))
                        .isEqualTo(nanos.keySet().stream()
                                .sorted()
                                .map(String::valueOf)
                                .toList());
                assertThat(database.rows("SELECT state FROM pg_stat_activity WHERE application_name LIKE 'callpipe%'"))
                        .hasSizeLessThanOrEqualTo(10)
                        .containsOnly("idle");
                List<Long> sorted = nanos.values().stream().sorted().toList();
                System.out.printf(
                        Locale.ROOT,
                        "%d writes, %.0f a second; median %d ms, 99th percentile %d ms; %d retries%n",
                        sorted.size(),
                        sorted.size() / elapsed,
                        sorted.get(sorted.size() / 2) / 1_000_000,
                        sorted.get(sorted.size() * 99 / 100) / 1_000_000,
                        retries.get());
            }
        } finally {
            clients.shutdownNow();
        }
    }

    /** @return how often it had to be sent again */
    private static int write(Served api, int n) {
        for (int retries = 0; ; retries++) {
            Served.Reply reply = api.post("/routines/put", "{'n': " + n + "}", "Idempotency-Key", "k" + n);
            if (reply.status() != 503) {
                reply.is(200, "\"twice\":" + 2 * n);
                return retries;
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(200));
        }
    }
}
