package io.github.callpipe.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A call for each request to {@code callpipe serve}, beside the same calls by pgbench with prepared statements. */
final class OverHttp {
    private static final int CLIENTS = 32;
    private static final Pattern RATE = Pattern.compile("tps = ([\\d.]+)");

    private OverHttp() {}

    static void print(WholeCommand callpipe) throws Exception {
        Figures.printHead("call", "pgbench, calls/s", "Callpipe's rate ÷ pgbench's rate");
        Duration time = Duration.ofSeconds(Math.max(2, Math.round(4 * Bench.SCALE)));
        for (Workload.Form form : List.of(Workload.Form.SCALAR, Workload.Form.WRITES)) {
            Workload workload = Workloads.of(Engine.POSTGRESQL, form);
            Database database = workload.database();
            int port = Server.freePort();
            Process server = new ProcessBuilder(
                            callpipe.launcher().toString(),
                            "serve",
                            "--no-token",
                            "--db",
                            database.url(),
                            "--port",
                            Integer.toString(port))
                    .redirectErrorStream(true)
                    .start();
            try {
                // The server prints a line once it listens.
                server.inputReader(UTF_8).readLine();
                HttpLoad load = new HttpLoad(
                        port,
                        "/routines/" + workload.routine(),
                        (n, answer) ->
                                answer.contains(form.writes() ? "{\"n\":" + n + "}" : "\"result\":" + 2L * n + "}"));
                // A server runs for long, so its code is compiled before it is timed.
                load.run(CLIENTS, time.multipliedBy(13));
                Figures own = new Figures();
                Figures peer = new Figures();
                for (int round = 0; round < Bench.ROUNDS; round++) {
                    own.rounds().add(load.run(CLIENTS, time).rate());
                    peer.rounds().add(pgbench(callpipe.folder(), database, form, round, time));
                }
                if (form.writes()
                        && !database.value("SELECT count(*) FROM t WHERE n > 0")
                                .equals(Integer.toString(load.sent()))) {
                    throw new IllegalStateException("a write was lost or doubled");
                }
                Figures.printRow(
                        List.of(workload.name(), peer.spread(), own.over(peer).spread()));
            } finally {
                server.destroy();
                server.waitFor();
            }
        }
    }

    /** Each client of each round writes keys of its own, below zero. */
    private static double pgbench(Path folder, Database database, Workload.Form form, int round, Duration time)
            throws IOException, InterruptedException {
        Path script = Files.writeString(
                folder.resolve("pgbench.sql"),
                "\\set turn :turn + 1\n\\set n -(:turn + 500000 * (:client_id + " + CLIENTS * round + "))\n"
                        + (form.writes() ? "CALL put(:n);" : "SELECT twice(:n);"));
        Process process = new ProcessBuilder(
                        Server.shared(Engine.POSTGRESQL)
                                .programs()
                                .resolve("pgbench")
                                .toString(),
                        "-n",
                        "-Mprepared",
                        "-c" + CLIENTS,
                        "-j2",
                        "-Dturn=0",
                        "-T" + time.toSeconds(),
                        "-f" + script,
                        database.url())
                .redirectErrorStream(true)
                .start();
        String said = new String(process.getInputStream().readAllBytes(), UTF_8);
        Matcher rate = RATE.matcher(said);
        if (process.waitFor() != 0 || !rate.find()) {
            throw new IOException("pgbench said " + said);
        }
        return Double.parseDouble(rate.group(1));
    }
}
