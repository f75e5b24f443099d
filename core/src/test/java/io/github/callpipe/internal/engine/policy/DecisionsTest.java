package io.github.callpipe.internal.engine.policy;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.job.OnError;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The run loop's decisions, without a database. */
class DecisionsTest {
    private static final long MILLI = 1_000_000;

    @ParameterizedTest
    @CsvSource({
        "23505,0,'',REJECT",
        "53100,0,'',STOP",
        "57P01,0,'',STOP",
        "58030,0,'',STOP",
        "25006,0,'',STOP",
        "40001,0,'',RETRY",
        "53100,0,53=reject,REJECT",
        "23505,0,23=stop,STOP",
        "23505,0,23=stop 23505=retry,RETRY",
        "23000,1062,23=stop 23000=retry 1062=reject,REJECT",
        "23000,1048,23=stop 1062=reject,STOP",
        "P0001,0,p0=STOP,STOP",
        "40001,0,40=stop,STOP"
    })
    void theNarrowestRuleWins(String state, int number, String rules, OnError.ErrorAction expected) {
        Map<String, String> written = Stream.of(rules.split(" ", -1))
                .filter(rule -> !rule.isEmpty())
                .collect(Collectors.toMap(rule -> rule.replaceFirst("=.*", ""), rule -> rule.replaceFirst(".*=", "")));
        assertThat(new ErrorRules(OnError.parse(written), new JdbcDialect().transactions())
                        .action(new Failure(state, number, "")))
                .isEqualTo(expected);
    }

    @Test
    void aRowsOwnTimeoutIsAReject() {
        assertThat(new ErrorRules(OnError.NONE, new JdbcDialect().transactions())
                        .action(Failure.timeout(Duration.ofSeconds(1))))
                .isEqualTo(OnError.ErrorAction.REJECT);
    }

    @Test
    void pausesGrowUpToALimit() {
        RetryCounter tries = new RetryCounter(5);
        List<Long> pauses = new ArrayList<>();
        while (tries.mayRetryRow(7)) {
            tries.recordRetry(7);
            pauses.add(tries.takePause().toMillis());
        }
        assertThat(pauses).containsExactly(50L, 200L, 800L, 2000L, 2000L);
        assertThat(tries.takePause()).isZero();
        assertThat(tries.mayRetryRow(8)).isTrue();
    }

    @Test
    void aCostlyDeadlockKeepsCallsSingleForTwentyTimesItsCost() {
        ContentionLimiter contentionLimiter = new ContentionLimiter();
        contentionLimiter.recordDeadlock(400, 1000 * MILLI, 0);
        contentionLimiter.recordDeadlock(400, MILLI, 0);
        assertThat(LongStream.of(0, 19_999, 20_000, 20_050, 20_100)
                        .mapToInt(now -> contentionLimiter.maxBatchSize(now * MILLI)))
                .containsExactly(1, 1, 2, 2, 4);
    }

    @Test
    void aCheapDeadlockOnlyShrinksTheBatch() {
        ContentionLimiter contentionLimiter = new ContentionLimiter();
        contentionLimiter.recordDeadlock(400, MILLI, 0);
        assertThat(contentionLimiter.maxBatchSize(0)).isEqualTo(100);
        contentionLimiter.recordDeadlock(120, 45 * MILLI, 0);
        assertThat(LongStream.of(899, 900).mapToInt(now -> contentionLimiter.maxBatchSize(now * MILLI)))
                .containsExactly(30, 60);
    }

    /** The size that most of the later batches have, if a batch of so many rows takes that many microseconds. */
    private static int settledSize(IntUnaryOperator micros) {
        ThroughputTuner throughputTuner = new ThroughputTuner();
        return IntStream.iterate(
                        ThroughputTuner.DEFAULT_SIZE,
                        size -> throughputTuner.nextSizeAfter(size, 1000L * micros.applyAsInt(size)))
                .skip(200)
                .limit(9)
                .sorted()
                .toArray()[4];
    }

    @Test
    void batchesTakeTheSizeThatIsQuickestAndStillShort() {
        assertThat(settledSize(rows -> 3000 + rows)).as("quick calls").isEqualTo(16_000);
        assertThat(settledSize(rows -> 3000 + 20 * rows)).as("slower calls").isEqualTo(4000);
        assertThat(settledSize(rows -> 3000 + 200 * rows)).as("slow calls").isEqualTo(1000);
        assertThat(settledSize(rows -> 1000 + 10 * rows + rows * rows / 10))
                .as("calls that update one row")
                .isEqualTo(125);
    }
}
