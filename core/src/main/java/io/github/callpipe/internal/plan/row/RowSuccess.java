package io.github.callpipe.internal.plan.row;

/**
 * What is known about a row that succeeded, apart from its output.
 *
 * @param gaveResult whether the call returned any value or result row
 * @param skippedStep whether a condition kept the row from a step
 */
public record RowSuccess(boolean gaveResult, boolean gaveOutput, boolean skippedStep) {
    // The journal stores these bits, beside two of its own.
    private static final int NO_RESULT = 4;
    private static final int NO_OUTPUT = 8;
    private static final int SKIPPED_STEP = 16;

    public static RowSuccess ofBits(long bits) {
        return new RowSuccess((bits & NO_RESULT) == 0, (bits & NO_OUTPUT) == 0, (bits & SKIPPED_STEP) != 0);
    }

    public long toBits() {
        return (gaveResult ? 0 : NO_RESULT) | (gaveOutput ? 0 : NO_OUTPUT) | (skippedStep ? SKIPPED_STEP : 0);
    }
}
