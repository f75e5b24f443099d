package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.util.List;

/** Whole commands with some flags, beside the same without. They take turns in going first. */
final class WithFlags {

    private WithFlags() {}

    static void print(WholeCommand callpipe) throws Exception {
        Figures.printHead("server", "workload", "flags", "rate with the flags ÷ rate without them");
        for (Engine engine : Engine.values()) {
            compare(
                    callpipe,
                    Workloads.of(engine, Workload.Form.WRITES),
                    "`--no-checkpoint`",
                    List.of("--no-checkpoint"));
            compare(
                    callpipe,
                    Workloads.of(engine, Workload.Form.WRITES),
                    "`--checkpoint --once-per`",
                    List.of("--checkpoint", "keys", "--once-per", "n"));
        }

        Workload waiting = new Workload(
                "calls that wait 5 ms",
                Engine.POSTGRESQL,
                Workload.Form.WRITES,
                "put",
                InputRows.NUMBER,
                List.of(
                        "CREATE TABLE t (n int PRIMARY KEY, v bigint)",
                        Workloads.procedure(
                                Engine.POSTGRESQL,
                                "put(n int)",
                                "PERFORM pg_sleep(0.005); INSERT INTO t VALUES (n, 2 * n);")),
                null,
                6000);
        compare(callpipe, waiting, "`--parallel 8`", List.of("--parallel", "8"));
    }

    static void printAccounting(WholeCommand callpipe) throws Exception {
        Figures.printHead("server", "workload", "flags", "rate with the flags ÷ rate without them");
        List<String> flags = List.of(
                "--sum",
                "n",
                "--stats",
                callpipe.folder().resolve("stats.json").toString(),
                "--report",
                callpipe.folder().resolve("report.html").toString());
        for (Engine engine : Engine.values()) {
            compare(callpipe, Workloads.of(engine, Workload.Form.WRITES), "`--sum --stats --report`", flags);
        }
    }

    private static void compare(WholeCommand callpipe, Workload workload, String label, List<String> flags)
            throws Exception {
        Database database = workload.database();
        int rows = (int) (workload.rows() * Bench.SCALE);
        Figures with = new Figures();
        Figures without = new Figures();
        for (int turn = 0; turn < 2 * Bench.ROUNDS; turn++) {
            boolean flagged = turn % 4 == 0 || turn % 4 == 3;
            // Starting over would delete the last round's keys, and that would be timed.
            database.run(
                    "DROP TABLE IF EXISTS callpipe_mark",
                    "DROP TABLE IF EXISTS callpipe_checkpoint",
                    "DROP TABLE IF EXISTS callpipe_journal");
            (flagged ? with : without)
                    .rounds()
                    .add(workload.checked(
                                    database,
                                    callpipe.name(),
                                    () -> callpipe.run(
                                            workload, database, rows, flagged ? flags : List.of(), process -> {}))
                            .rate());
        }
        Figures.printRow(List.of(
                workload.server(), workload.name(), label, with.over(without).spread()));
    }
}
