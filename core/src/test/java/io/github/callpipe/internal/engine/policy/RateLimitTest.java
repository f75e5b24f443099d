package io.github.callpipe.internal.engine.policy;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RateLimitTest {
    private static final long SECOND = 1_000_000_000;

    @ParameterizedTest
    @CsvSource({"0.5", "7", "1000", "123456"})
    void aMinuteHasAsManyCallsAsTheRateAllows(double rate) {
        RateLimit limit = new RateLimit(rate);
        long calls = 0;
        // Each sleep is a millisecond too long.
        for (long now = 0; now < 60 * SECOND; now += SECOND / 1000) {
            long wait = limit.tryAcquire(limit.maxCallsPerBatch(), now);
            calls += wait == 0 ? limit.maxCallsPerBatch() : 0;
            now += wait;
        }
        assertThat((double) calls).isBetween(59 * rate, 60.1 * rate);
    }

    @Test
    void aPauseEarnsNoBurstAndARefundEarnsItsTime() {
        RateLimit limit = new RateLimit(10);
        assertThat(limit.tryAcquire(1, 0)).isZero();
        assertThat(limit.tryAcquire(5, 60 * SECOND)).isZero();
        assertThat(limit.tryAcquire(1, 60 * SECOND)).isEqualTo(SECOND / 2);
        limit.refund(4);
        assertThat(limit.tryAcquire(1, 60 * SECOND)).isEqualTo(SECOND / 10);
    }
}
