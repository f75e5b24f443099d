package io.github.callpipe.internal.journal.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.job.InputRange;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.internal.value.JsonText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The name under which a checkpoint is stored, and the way in which messages refer to it.
 *
 * @param commandPrefix the prefix shared by the names of the same command with any first row, or null for a name that the
 *     user gave
 */
public record CheckpointName(String text, @Nullable String commandPrefix) {
    private static final int MAX_FILE_NAME_LENGTH = 40;

    public static CheckpointName userSupplied(String name) {
        return new CheckpointName(name, null);
    }

    /**
     * Derives the name of an unnamed checkpoint from the command's steps, its input's path and its selection of rows.
     */
    public static CheckpointName of(JobSpec job, String input) {
        InputRange inputRange = job.range();
        String file = input.replaceFirst("(?s).*[/\\\\]", "").replaceAll("[^\\w.-]", "_");
        String family = "auto-" + file.substring(0, Math.min(file.length(), MAX_FILE_NAME_LENGTH)) + "-"
                + RowDigest.sha256Hex(JsonText.of(List.of(job.toJobKeys(), input, inputRange.last())))
                        .substring(0, 16) + "-";
        String skipped = inputRange.skipped().isEmpty()
                ? ""
                : "-" + RowDigest.sha256Hex(inputRange.skipped().toString()).substring(0, 8);
        return new CheckpointName(family + inputRange.from() + skipped, family);
    }

    public boolean isUserSupplied() {
        return commandPrefix == null;
    }

    /**
     * Returns whether the other name belongs to the same command, started at an earlier row or with fewer rows skipped.
     */
    public boolean isContinuationOf(String other) {
        if (commandPrefix == null || !other.startsWith(commandPrefix) || other.equals(text)) {
            return false;
        }
        return firstRow(other) < firstRow(text) || text.startsWith(other + "-");
    }

    /** Returns false if there can be no name that this name {@link #isContinuationOf}. */
    public boolean mayBeContinuation() {
        return commandPrefix != null && !text.equals(commandPrefix + 1);
    }

    private long firstRow(String name) {
        return Long.parseLong(
                name.substring(requireNonNull(commandPrefix).length()).replaceFirst("-.*", ""));
    }

    /** Returns a phrase that refers to the checkpoint at the start of a sentence. */
    public String sentenceSubject() {
        return isUserSupplied() ? "Checkpoint " + text : "The last run of this command";
    }

    public CallpipeException mismatchError(Object what, Remedy... milder) {
        return refusal(
                isUserSupplied()
                        ? "Cannot resume from checkpoint " + text + ": "
                        : "Cannot resume the last run of this command: ",
                what,
                ". Put that back.",
                List.of(milder),
                Setting.START_OVER.set("forget the checkpoint instead, and run every row again"));
    }

    public CallpipeException inUseError() {
        return JobErrors.of(
                CallpipeException.Code.PROGRESS_IN_USE,
                (isUserSupplied()
                                ? "Checkpoint " + text + " is in use by another run."
                                : "This command is running already, on the same input.")
                        + " Wait for that run to end; if it is dead, end its connection on the server.");
    }

    public static CallpipeException refusal(Object... parts) {
        return JobErrors.of(CallpipeException.Code.PROGRESS_MISMATCH, parts);
    }
}
