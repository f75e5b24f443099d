package io.github.callpipe.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TerminalProgressBarTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "8000 | -1 | ' 50% [=====     ] 4,000 of 8,000 rows, 7 rejected, 2,000/s, 0:02 left'",
                "-1 | 0.25 | ' 25% [==        ] 4,000 rows, 7 rejected, 2,000/s, 0:06 left'",
                "-1 | -1 | '4,000 rows, 7 rejected, 2,000/s'"
            })
    void showsRejectsAndOnlyAKnownTotal(long total, double share, String expected) {
        List<String> lines = new ArrayList<>();
        TerminalProgressBar bar = new TerminalProgressBar(lines::add);

        bar.update(new RunProgress(0, 0, total, Math.min(0, share)), 0);
        bar.update(new RunProgress(10, 0, total, share), TimeUnit.MILLISECONDS.toNanos(5));
        bar.update(new RunProgress(4000, 7, total, share), TimeUnit.SECONDS.toNanos(2));

        assertThat(lines).containsExactly(expected);
    }
}
