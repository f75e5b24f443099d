package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Calls of one routine, for n from 1 up. Each good call gives 2n in all: as its result, summed over its rows, or
 * in column v of the table or view t.
 *
 * @param floor makes the same calls wholly inside the server; a format that takes their number
 * @param rows how many calls Callpipe and psql make when each has its own transaction
 * @param reset undoes what the calls wrote
 * @param failsEvery the call fails for each multiple of this number, or never if it is 0
 */
record Workload(
        String name,
        Engine engine,
        Form form,
        String routine,
        InputRows input,
        List<String> setup,
        @Nullable String floor,
        int rows,
        List<String> reset,
        int failsEvery) {
    /** How the routine gives its answer. */
    enum Form {
        SCALAR,
        /** A scalar function that the catalog declares free of side effects. */
        DECLARED_SCALAR,
        OUT,
        ROWS,
        WRITES,
        /** It writes, and fails for some rows. */
        WRITES_OR_FAILS,
        /** A function, and then a procedure that stores its result. */
        TWO_STEPS,
        /** No routine: each row is an INSERT of its own. */
        SCRIPT;

        boolean writes() {
            return this == WRITES || this == WRITES_OR_FAILS || this == TWO_STEPS || this == SCRIPT;
        }
    }

    /** Makes a workload that writes only to table t, and fails for each tenth row if its form fails. */
    Workload(
            String name,
            Engine engine,
            Form form,
            String routine,
            InputRows input,
            List<String> setup,
            @Nullable String floor,
            int rows) {
        this(
                name,
                engine,
                form,
                routine,
                input,
                setup,
                floor,
                rows,
                form.writes() ? List.of("TRUNCATE TABLE t") : List.of(),
                form == Form.WRITES_OR_FAILS ? 10 : 0);
    }

    String server() {
        return engine.pick("PostgreSQL", "MariaDB");
    }

    /** Makes a new database with the routine. */
    Database database() {
        return database(engine, setup);
    }

    /** Uses PostgreSQL's default wait before it looks for a deadlock, which the test server lengthens. */
    static Database database(Engine engine, List<String> setup) {
        return Database.fresh(engine, setup.toArray(String[]::new)).findingDeadlocksAfter("1s");
    }

    /** Makes the calls on empty tables, and checks what they gave. */
    Contender.Lap checked(Database database, String who, Callable<Contender.Lap> calls) throws Exception {
        database.run(reset.toArray(String[]::new));
        Contender.Lap lap = calls.call();
        Long total = form.writes() ? Long.valueOf(database.value("SELECT SUM(v) FROM t")) : lap.total();
        if (!Objects.equals(total, expected(lap.calls()))) {
            throw new IllegalStateException(who + " gave " + total + " for " + name + ", not " + expected(lap.calls()));
        }
        return lap;
    }

    /** Returns the sum of the results of that many calls. */
    long expected(long calls) {
        long failed = failsEvery == 0 ? 0 : calls / failsEvery;
        return calls * (calls + 1) - failsEvery * failed * (failed + 1);
    }
}
