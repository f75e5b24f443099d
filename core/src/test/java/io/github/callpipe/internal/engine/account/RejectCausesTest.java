package io.github.callpipe.internal.engine.account;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.Account;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RejectCausesTest {
    private final RowTally tally = new RowTally();
    private long rows;

    private void reject(String message, String... values) {
        tally.addRejected(List.of(new WorkRow(++rows, values, new Failure("P0001", 0, message), null))
                .iterator());
    }

    private List<Long> counts() {
        return tally.snapshot().toAccount().rejectCauses().stream()
                .map(Account.RejectCause::count)
                .toList();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            value = {
                "balance -12.50 is below 100 | x | balance 7 is below 2,000.00 | x",
                "unknown product MUG | MUG | unknown product desk lamp | desk lamp",
                "unknown product ABCD | abcd | unknown product EFGH | efgh",
                "'31.02.2024' is not a date | 31.02.2024 | 'soon' is not a date | soon",
                "'' is not a code | x | 'O'Brien' is not a code | O'Brien",
                "'aaaaaaaaaaaaaaaaaaaaaaaaa…' is too long | aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa | 'bb' is too long | bb",
                "Failing row contains (1, null, open). | 1 | Failing row contains (2, red, closed). | 2",
                "mail to a.b@example.org bounced | 1 | mail to carol@example.com bounced | 2",
                "no order deadbeef-abcd-4bcd-abcd-0123456789ab | 1 | no order 01234567-1234-4234-9234-0123456789ab | 2",
                "no stock for order 1 | no | no stock for order 2 | de",
                "limit <NULL> exceeded | 1 | limit $5 exceeded | 2"
            })
    void messagesThatDifferOnlyInValuesAreOneCause(String one, String value, String other, String otherValue) {
        reject(one, value);
        reject(other, otherValue);

        assertThat(tally.snapshot().toAccount().rejectCauses())
                .containsExactly(new Account.RejectCause("P0001", one, 2, 1, null));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            value = {
                "customer 1 is blocked | customer 2 is unknown",
                "violates check constraint \"t_check\" | violates check constraint \"t_check1\"",
                "Column 'addr1' cannot be null | Column 'addr2' cannot be null",
                "parameter a (int): '1' is no number | parameter b (int): '1' is no number",
                "Msg 50001: refused | Msg 50002: refused",
                "ORA-20001: refused | ORA-20002: refused",
                "can't find order 1 in 'a' | can't ship order 1 to 'a'"
            })
    void otherMessagesAreDifferentCauses(String one, String other) {
        reject(one, "1");
        reject(other, "1");

        assertThat(counts()).containsExactly(1L, 1L);
    }

    @Test
    void namesThatTheRoutineLookedUpAreValuesToo() {
        for (String name : List.of("Alice Smith", "Alice Jones", "Bob", "Eve Van Dam")) {
            reject("the customer " + name + " is blocked");
            reject("the customer " + name + " is blocked");
            reject("the customer " + name + " has left");
        }
        Stream.of("Customer", "Product", "Date", "Amount").forEach(what -> reject("Invalid " + what));

        assertThat(counts()).containsExactly(8L, 4L, 1L, 1L, 1L, 1L);
    }

    @Test
    void aMessageMayHaveSeveralLookedUpNames() {
        for (String name : List.of("Ann", "Bob", "Eve")) {
            Stream.of("Amsterdam", "Barcelona", "Copenhagen")
                    .forEach(city -> reject("customer " + name + " is blocked in " + city));
        }

        assertThat(counts()).containsExactly(9L);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void mergingNeitherLosesNorInventsRejects(int seed) {
        Random random = new Random(seed);
        List<String> words = List.of("Ann", "Bob", "Eve", "Dan", "is", "in", "7", "'", "(", ")", "", "\1", "\2");
        int count = 90;
        for (int i = 0; i < count; i++) {
            reject(random.ints(random.nextInt(1 + seed), 0, 2 * seed + 1)
                    .mapToObj(words::get)
                    .collect(joining(" ", "the account of ", random.nextBoolean() ? "" : " is closed")));
        }

        assertThat(PatternMerger.merge(tally.snapshot().causes()).stream()
                        .mapToLong(PatternCause::count)
                        .sum())
                .isEqualTo(count);
    }

    @Test
    void aCommonCauseIsFoundAmongCountlessRareOnes() {
        Random random = new Random(1);
        Supplier<String> word = () -> random.ints(8, 'a', 'z')
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
        for (int i = 0; i < 20_000; i++) {
            reject(word.get() + " " + word.get());
            reject("the account of " + word.get() + " is closed");
            if (i >= 15_000) {
                reject("order " + i + " is late");
            }
        }

        assertThat(counts().subList(0, 2)).containsExactly(20_000L, 5000L);
        assertThat(tally.snapshot().patterns()).hasSizeLessThanOrEqualTo(100);
    }
}
