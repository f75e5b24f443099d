package io.github.callpipe.internal.job;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import java.math.BigDecimal;

/** The limit on a job's rejects: a number of rows, or a percentage of the input's rows. */
public record MaxRejects(BigDecimal amount, boolean isPercentage) {
    private static final BigDecimal HUNDRED = BigDecimal.valueOf(100);

    public MaxRejects {
        JobErrors.require(amount.signum() >= 0, Setting.MAX_REJECTS, " must be 0 or more.");
        JobErrors.require(
                !isPercentage || amount.compareTo(HUNDRED) <= 0, Setting.MAX_REJECTS, " must be at most 100%.");
    }

    /** Returns how many of this many rows may be rejected. A percentage is rounded down. */
    public long allowedOf(long rows) {
        return (isPercentage ? amount.multiply(BigDecimal.valueOf(rows)).divideToIntegralValue(HUNDRED) : amount)
                .longValue();
    }

    @Override
    public String toString() {
        return amount.stripTrailingZeros().toPlainString() + (isPercentage ? "%" : "");
    }
}
