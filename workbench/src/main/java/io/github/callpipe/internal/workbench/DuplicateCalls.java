package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Identifies which of a list of calls other runs have already made. A call that appears twice counts twice only if it
 * was made twice.
 *
 * @param alreadyMade the indexes of the calls that are known to have been made
 * @param inDoubtCount how many more calls may have been made, by a run that was interrupted or is still running
 * @param runs the other runs that are involved, newest first
 */
record DuplicateCalls(
        CallChecksums calls, BitSet alreadyMade, int inDoubtCount, List<RunStore.StoredWorkbenchRun> runs) {
    /**
     * Compares the calls with those of other runs.
     *
     * @param others the runs of the same routine that have begun, newest first
     */
    static DuplicateCalls of(CallChecksums calls, List<RunStore.StoredWorkbenchRun> others) throws IOException {
        long[] checksums = others.isEmpty()
                ? new long[0]
                : IntStream.range(0, calls.size())
                        .mapToLong(calls::checksum)
                        .sorted()
                        .toArray();
        int[] timesMade = new int[checksums.length];
        int[] timesInDoubt = new int[checksums.length];
        List<RunStore.StoredWorkbenchRun> runs = new ArrayList<>();
        for (RunStore.StoredWorkbenchRun other : others) {
            CallChecksums theirs = other.folder().calls();
            BitSet undone = rowsWithoutWork(other);
            boolean isConcerned = false;
            for (int call = 0; call < theirs.size(); call++) {
                int place = Arrays.binarySearch(checksums, theirs.checksum(call));
                boolean isKnown = theirs.firstRow(call) <= other.state().lastKnownRow;
                if (place >= 0 && !undone.get(theirs.firstRow(call)) && (isKnown || other.state().mayHaveLaterCalls)) {
                    (isKnown ? timesMade : timesInDoubt)[place]++;
                    isConcerned = true;
                }
            }
            if (isConcerned) {
                runs.add(other);
            }
        }
        BitSet made = new BitSet();
        int doubtful = 0;
        for (int call = 0; !runs.isEmpty() && call < calls.size(); call++) {
            int place = Arrays.binarySearch(checksums, calls.checksum(call));
            if (timesMade[place] > 0) {
                timesMade[place]--;
                made.set(call);
            } else if (timesInDoubt[place] > 0) {
                timesInDoubt[place]--;
                doubtful++;
            }
        }
        return new DuplicateCalls(calls, made, doubtful, runs);
    }

    /** Returns the rows that a run skipped, and its rejected rows that were rolled back. */
    static BitSet rowsWithoutWork(RunStore.StoredWorkbenchRun run) throws IOException {
        BitSet undone = CallChecksums.parseRowRanges(run.state().skippedRowRanges);
        try (StoredRows.StoredRowReader rejects = run.folder().rows("rejects").read()) {
            int number = Field.names(rejects.fields()).indexOf("error_row");
            int isUndone = Field.names(rejects.fields()).indexOf("error_undone");
            rejects.forEachRemaining(row ->
                    undone.set(((Number) requireNonNull(row[number])).intValue(), Boolean.TRUE.equals(row[isUndone])));
        }
        return undone;
    }

    /**
     * Returns the id and attempt number of each run involved, which distinguish their current state from any later one.
     */
    Set<String> attemptIds() {
        return runs.stream()
                .map(run -> run.folder().id() + "/" + run.state().attemptNumber)
                .collect(Collectors.toSet());
    }

    boolean isOtherRunActive() {
        return runs.stream().anyMatch(run -> run.state().lastOutcome == null);
    }

    String describe(boolean isFile) {

        if (isOtherRunActive()) {
            return "A run with " + (isFile ? describeCount(alreadyMade.cardinality() + inDoubtCount) : "the same call")
                    + " is under way now.";
        } else if (!isFile) {
            return alreadyMade.isEmpty()
                    ? "A run that was cut off may have made the same call."
                    : "The same call has been made already.";
        } else if (alreadyMade.isEmpty()) {
            return "A run that was cut off may have made " + describeCount(inDoubtCount) + ".";
        }
        return (runs.size() == 1 ? "An earlier run has" : "Earlier runs have") + " made "
                + describeCount(alreadyMade.cardinality())
                + (inDoubtCount == 0
                        ? "."
                        : ", and may have made " + String.format(Locale.ROOT, "%,d", inDoubtCount) + " more.");
    }

    private String describeCount(int count) {
        return calls.size() == 1
                ? "this one call"
                : String.format(Locale.ROOT, "%,d of these %,d calls", count, calls.size());
    }

    /**
     * Builds the question for the user.
     *
     * @param maySkip whether the run can still skip rows, which is true until it has begun
     */
    AttemptOutcome question(boolean isFile, boolean maySkip) throws IOException {
        String other = runs.get(0).folder().id();
        String text = describe(isFile) + "\nNothing has been run this time.";
        if (isOtherRunActive()) {
            return new AttemptOutcome(
                    AttemptOutcome.AttemptEndState.ASKING,
                    text,
                    List.of(new ResumeOption(ResumeOption.ResumeKind.RESUME, "Check again")),
                    other);
        }
        List<ResumeOption> offers = new ArrayList<>();
        AttemptOutcome ofOther = requireNonNull(runs.get(0).state().lastOutcome);
        int rest = calls.size() - alreadyMade.cardinality();
        if (maySkip
                && ofOther.hasOffer(ResumeOption.ResumeKind.RESUME)
                && runs.size() == 1
                && Arrays.equals(runs.get(0).folder().calls().bytes(), calls.bytes())) {
            offers.add(new ResumeOption(
                    ResumeOption.ResumeKind.RESUME_OTHER,
                    isFile ? "Resume that run, for the rest" : "Find out, by resuming that run"));
        }
        if (maySkip && inDoubtCount == 0 && rest > 0) {
            offers.add(
                    new ResumeOption(ResumeOption.ResumeKind.REST, "Make only the other " + Words.count(rest, "call")));
        }
        offers.add(new ResumeOption(
                ResumeOption.ResumeKind.AGAIN,
                isFile ? "Make all calls, including the repeats" : "Call a second time"));
        return new AttemptOutcome(AttemptOutcome.AttemptEndState.ASKING, text, offers, other);
    }
}
