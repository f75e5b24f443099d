package io.github.callpipe.internal.progress.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The name under which a checkpoint is stored, and the way in which messages refer to it.
 *
 * @param family the prefix shared by the names of the same command with any first row, or null for a name that the
 *     user gave
 */
public record CheckpointName(String text, @Nullable String family) {
    private static final int LONGEST_HINT = 40;

    public static CheckpointName given(String name) {
        return new CheckpointName(name, null);
    }

    /**
     * Derives the name of an unnamed checkpoint from the command's steps, its input's path and its selection of rows.
     */
    public static CheckpointName of(JobSpec job, String input) {
        Range range = job.range();
        String file = input.replaceFirst("(?s).*[/\\\\]", "").replaceAll("[^\\w.-]", "_");
        String family = "auto-" + file.substring(0, Math.min(file.length(), LONGEST_HINT)) + "-"
                + Digest.of(JsonText.of(List.of(job.keys(), input, range.last())))
                        .substring(0, 16) + "-";
        String skipped = range.skipped().isEmpty()
                ? ""
                : "-" + Digest.of(range.skipped().toString()).substring(0, 8);
        return new CheckpointName(family + range.from() + skipped, family);
    }

    public boolean isGiven() {
        return family == null;
    }

    /**
     * Returns whether the other name belongs to the same command, started at an earlier row or with fewer rows skipped.
     */
    public boolean continues(String other) {
        if (family == null || !other.startsWith(family) || other.equals(text)) {
            return false;
        }
        return firstRow(other) < firstRow(text) || text.startsWith(other + "-");
    }

    /** Returns false if there can be no name that this name {@link #continues}. */
    public boolean mayContinue() {
        return family != null && !text.equals(family + 1);
    }

    private long firstRow(String name) {
        return Long.parseLong(name.substring(requireNonNull(family).length()).replaceFirst("-.*", ""));
    }

    /** Returns a phrase that refers to the checkpoint at the start of a sentence. */
    public String subject() {
        return isGiven() ? "Checkpoint " + text : "The last run of this command";
    }

    public CallpipeException mismatch(Object what, Remedy... milder) {
        return refusal(
                isGiven()
                        ? "Cannot resume from checkpoint " + text + ": "
                        : "Cannot resume the last run of this command: ",
                what,
                ". Put that back.",
                List.of(milder),
                Setting.START_OVER.set("forget the checkpoint instead, and run every row again"));
    }

    public CallpipeException inUse() {
        return Problem.of(
                CallpipeException.Code.PROGRESS_IN_USE,
                (isGiven()
                                ? "Checkpoint " + text + " is in use by another run."
                                : "This command is running already, on the same input.")
                        + " Wait for that run to end; if it is dead, end its connection on the server.");
    }

    public static CallpipeException refusal(Object... parts) {
        return Problem.of(CallpipeException.Code.PROGRESS_MISMATCH, parts);
    }
}
