package io.github.callpipe;

import static io.github.callpipe.Fixtures.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** Compares the run loop, under random settings and faults, with a plain model of one call after another. */
final class RunModel {
    private RunModel() {}

    enum Fault {
        NONE,
        /** The call writes, then fails. */
        ERROR,
        /** Callpipe refuses the argument. */
        BAD_VALUE,
        /** The call succeeds, and the commit fails. */
        AT_COMMIT,
        /** The first try loses a deadlock. */
        RACE,
        /** The call succeeds, and Callpipe refuses its result. */
        BAD_RESULT
    }

    /** @param every rows per commit; 0 for auto */
    private record Plan(List<Fault> faults, int every, int batch, long maxRejects, boolean dryRun, int from) {}

    /** @param output for each row, its number and how many rows the table held after its call */
    private record Outcome(List<String> table, List<String> output, List<Long> rejects, long failedRow) {}

    private static Outcome model(Plan plan) {
        List<String> done = new ArrayList<>();
        List<String> output = new ArrayList<>();
        List<Long> rejects = new ArrayList<>();
        int keptDone = 0;
        int keptRejects = 0;
        long failed = 0;
        for (int n = plan.from(); n <= plan.faults().size() && failed == 0; n++) {
            Fault fault = plan.faults().get(n - 1);
            if (fault == Fault.NONE || fault == Fault.RACE) {
                done.add("" + n);
                output.add(n + ":" + done.size());
            } else if (rejects.size() < plan.maxRejects()) {
                rejects.add((long) n);
            } else {
                failed = n;
            }
            if (failed == 0
                    && (plan.every() == 0
                            || (n - plan.from() + 1) % plan.every() == 0
                            || n == plan.faults().size())) {
                keptDone = done.size();
                keptRejects = rejects.size();
            }
        }
        return new Outcome(
                plan.dryRun() ? List.of() : done.subList(0, keptDone),
                output.subList(0, keptDone),
                rejects.subList(0, keptRejects),
                place(plan, failed));
    }

    /** A fault that shows only at the commit may be overtaken by a later one, so the transaction is what must agree. */
    private static long place(Plan plan, long row) {
        if (row == 0 || plan.every() <= 1 || !plan.faults().contains(Fault.AT_COMMIT)) {
            return row;
        }
        assertThat(plan.faults().get((int) row - 1)).isNotIn(Fault.NONE, Fault.RACE);
        return 1 + (row - plan.from()) / plan.every();
    }

    private static Outcome real(Plan plan, Callpipe callpipe, Sql database) {
        database.run("DELETE FROM t");
        List<Map<String, Object>> rows = new ArrayList<>();
        plan.faults()
                .forEach(fault ->
                        rows.add(row("n", fault == Fault.BAD_VALUE ? "x" : rows.size() + 1, "fault", fault.name())));
        List<String> output = new ArrayList<>();
        List<Long> rejects = new ArrayList<>();
        TestCall call = TestCall.of(callpipe, "work")
                .resultType("numeric(4)")
                .fromRow(plan.from())
                .retries(100);
        if (plan.every() > 0) {
            call.commitEvery(plan.every());
        }
        if (plan.batch() > 0) {
            call.batch(plan.batch());
        }
        if (plan.maxRejects() > 0) {
            call.rejects(row -> rejects.add(row.get("error_row", Long.class))).maxRejects(plan.maxRejects());
        }
        if (plan.dryRun()) {
            call.dryRun();
        }
        long failed = 0;
        try {
            call.run(rows, row -> output.add(row.get("n") + ":" + row.get("result")));
        } catch (CallpipeException e) {
            assertThat(e.row()).as(plan + ": " + e.getMessage()).isPositive();
            failed = place(plan, e.row());
        }
        return new Outcome(database.rows("SELECT n FROM t ORDER BY n"), output, rejects, failed);
    }

    private static Plan plan(Random random, boolean defersChecks) {
        boolean dryRun = random.nextInt(6) == 0;
        List<Fault> possible = new ArrayList<>(List.of(Fault.ERROR, Fault.BAD_VALUE, Fault.BAD_RESULT));
        if (!dryRun) {
            possible.add(Fault.RACE);
        }
        if (defersChecks) {
            possible.add(Fault.AT_COMMIT);
        }
        int rarity = 4 + random.nextInt(40);
        List<Fault> faults = Stream.generate(
                        () -> random.nextInt(rarity) == 0 ? possible.get(random.nextInt(possible.size())) : Fault.NONE)
                .limit(1 + random.nextInt(80))
                .toList();
        return new Plan(
                faults,
                pick(random, 0, 0, 1, 7, 25, 1000),
                pick(random, 0, 0, 1, 3, 16),
                pick(random, 0, 2, 1000, 1000),
                dryRun,
                pick(random, 1, 1, 4));
    }

    private static int pick(Random random, int... choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** The database needs a table t and a function work, which commits the {@link Fault} that its second argument names. */
    static void check(int seed, Callpipe callpipe, Sql database, boolean defersChecks) {
        Plan plan = plan(new Random(seed * 7919L), defersChecks);
        assertThat(real(plan, callpipe, database))
                .as("seed " + seed + ": " + plan)
                .isEqualTo(model(plan));
    }
}
