package io.github.callpipe.internal.dialect.postgresql.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PgLiteralScannerTest {
    @ParameterizedTest
    @ValueSource(longs = {Long.MIN_VALUE, Long.MIN_VALUE + 1, -1, 0, 7, Long.MAX_VALUE})
    void readsEveryBigintExactly(long number) {
        PgLiteralScanner scanner = new PgLiteralScanner(number + ",1");
        assertThat(scanner.readSignedNumber()).isEqualTo(number);
        assertThat(scanner.isAt(',')).isTrue();
    }

    @Test
    void readsAMissingNumberAsNull() {
        PgLiteralScanner scanner = new PgLiteralScanner(",1");
        assertThat(scanner.readSignedNumber()).isNull();
        assertThat(scanner.isAt(',')).isTrue();
    }
}
