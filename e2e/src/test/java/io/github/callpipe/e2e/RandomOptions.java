package io.github.callpipe.e2e;

import java.util.Random;

/**
 * Flags that nobody chose, and what a routine may do under them. They are drawn before the routine, so that no job shows
 * a difference which the manual allows: a call may be sent again when its transaction was lost, and calls on several
 * connections have no order.
 */
final class RandomOptions {
    /** The input has this field, with one value in all rows. */
    static final String CONSTANT_FIELD = "tenant";

    private final Random random;

    final boolean dryRun;

    /** Whether the flags ask for a transaction that calls share. */
    final boolean sharedTransaction;

    /**
     * Says whether calls may have effects that no rollback reverts. If so, no transaction with a successful call may
     * be lost.
     */
    final boolean outsideEffects;

    /** In a transaction that the user asked to share, a failing row may cost the others their work. */
    final boolean rowsMayFail;

    final boolean parallel;

    /** Whether rows run on several connections in any order, so that no call may look at the work of another. */
    final boolean orderFree;

    final boolean repeatedKeys;
    final String flags;

    /** @param commitsEachCall whether the default gives each call of a batch its own transaction on this database */
    RandomOptions(Random random, boolean commitsEachCall, boolean wholeJob) {
        this.random = random;
        String commit = pick("", "", "", "", "", " --commit 25", " --commit end");
        dryRun = oneIn(8);
        sharedTransaction = dryRun || !commit.isEmpty();
        // A row can also fail after its call, in a later step or in the output table, and that may roll back its
        // neighbours.
        boolean neighboursAreSafe = commitsEachCall && !sharedTransaction;
        outsideEffects = oneIn(3) && (neighboursAreSafe || !wholeJob);
        rowsMayFail = !(outsideEffects && sharedTransaction);
        parallel = !sharedTransaction && oneIn(4);
        orderFree = parallel && !wholeJob && !outsideEffects && oneIn(2);
        repeatedKeys = !dryRun && !orderFree && oneIn(6);
        boolean checkpoint = repeatedKeys || (!dryRun && oneIn(5));
        boolean outTable = !dryRun && !checkpoint && (neighboursAreSafe || !outsideEffects) && oneIn(5);
        flags = " --retries " + pick(0, 1)
                + commit
                + (outTable ? " --out-table results" : " --out ~/out.csv")
                + (dryRun ? " --dry-run" : "")
                + (checkpoint ? " --checkpoint c --start-over" : "")
                + (repeatedKeys ? " --once-per n" : "")
                + (parallel ? " --parallel " + pick(2, 3) + (orderFree ? "" : " --key " + CONSTANT_FIELD) : "")
                + (!dryRun && oneIn(5) ? " --reconnect 5" : "")
                // Where a run on several connections stops depends on timing, so an order-free one never stops.
                + (orderFree ? " --rejects ~/bad.csv" : failureFlags());
    }

    private String failureFlags() {
        String rejects = " --rejects ~/bad.csv";
        String retry = outsideEffects ? "" : " --on-error 45000=retry";
        return pick("", rejects, rejects, rejects, rejects + " --max-rejects 4")
                + (oneIn(3) ? pick(" --on-error 22=stop", retry + " --on-error P0=stop", " --on-error 42=reject") : "");
    }

    /** Whether the routine must keep to deeds whose outcome depends on nothing but their own row. */
    boolean plainDeedsOnly() {
        return orderFree || !rowsMayFail;
    }

    /** The key of the nth row, which now and then is that of a row shortly before it. */
    int key(int n) {
        return repeatedKeys && oneIn(5) ? Math.max(1, n - 1 - random.nextInt(12)) : n;
    }

    private boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
