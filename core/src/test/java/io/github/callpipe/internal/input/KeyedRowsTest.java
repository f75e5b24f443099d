package io.github.callpipe.internal.input;

import static io.github.callpipe.Fixtures.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.io.InputRow;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KeyedRowsTest {
    private final MapToRowConverter rows = new MapToRowConverter(Type.ANY);

    private InputRow read(Map<String, Object> object) {
        return rows.toRow(object, object::toString);
    }

    @Test
    void aKeyInAnotherLetterCaseIsTheSameField() {
        rows.learnKeys(row("id", 1, "amount", 5));
        rows.learnKeys(row("Amount", 6, "ID", 2));
        assertThat(rows.fields()).extracting(Field::name).containsExactly("id", "amount");
        assertThat(read(row("Amount", 6, "ID", 2)).values()).containsExactly(2, 6);
        assertThat(read(row("AMOUNT", 7)).values()).containsExactly(null, 7);
    }

    @Test
    void twoSpellingsInOneObjectAreTwoFields() {
        rows.learnKeys(row("e", "trade"));
        rows.learnKeys(row("E", 17));
        rows.learnKeys(row("E", 18, "e", "quote"));
        assertThat(rows.fields()).extracting(Field::name).containsExactly("e", "E");
        assertThat(read(row("E", 17)).values()).containsExactly(null, 17);
    }

    @Test
    void aSecondSpellingThatComesTooLateOverwritesNothing() {
        rows.learnKeys(row("e", "trade"));
        assertThat(read(row("e", "quote", "E", 18)).fault()).contains("'E' is first seen after");
    }
}
