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
 * What a checkpoint is stored under, and how messages speak of it.
 *
 * @param family what the names of the same command with another first row begin with; null for a name that the user gave
 */
public record CheckpointName(String text, @Nullable String family) {
    private static final int LONGEST_HINT = 40;

    public static CheckpointName given(String name) {
        return new CheckpointName(name, null);
    }

    /** For a command that is known by its steps, its input's path and its choice of rows. */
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

    /** Whether the other name is that of the same command, begun at an earlier row or with fewer rows left out. */
    public boolean continues(String other) {
        if (family == null || !other.startsWith(family) || other.equals(text)) {
            return false;
        }
        return firstRow(other) < firstRow(text) || text.startsWith(other + "-");
    }

    /** False if there can be no name that it {@link #continues}. */
    public boolean mayContinue() {
        return family != null && !text.equals(family + 1);
    }

    private long firstRow(String name) {
        return Long.parseLong(name.substring(requireNonNull(family).length()).replaceFirst("-.*", ""));
    }

    /** For the start of a sentence. */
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
