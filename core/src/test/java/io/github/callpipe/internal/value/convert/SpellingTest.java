package io.github.callpipe.internal.value.convert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.ValueText;
import java.math.BigDecimal;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpellingTest {
    private static String read(String text, String type, String locale, String dateFormat, boolean commas) {
        InputValueFormat inputValueFormat =
                new InputValueFormat(locale == null ? null : InputValueFormat.parseLocale(locale), dateFormat);
        try {
            return ValueText.of(new ValueConverter(
                            new Field("n", Type.TEXT, null, "n"),
                            TypeNameParser.parse(type),
                            new LiteralRules() {},
                            inputValueFormat.forInputFiles(RowLocations.ofColumns(column -> commas)))
                    .convert(text));
        } catch (BadValueException e) {
            return e.remedies().isEmpty()
                    ? "refused"
                    : "--" + e.remedies().get(0).setting();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            1,5          |    | 1.5
            0,123        |    | 0.123
            1234,567     |    | 1234.567
            1.234,56     |    | 1234.56
            1,234.56     |    | 1234.56
            1.234.567    |    | 1234567
            12,34,567.5  |    | 1234567.5
            -1 234,5     |    | -1234.5
            1'234.50     |    | 1234.50
            (12.50)      |    | -12.50
            12,50 €      |    | 12.50
            -$1,200.00   |    | -1200.00
            1,5E+3       |    | 1500
            1.234        |    | 1.234
            1,234        |    | --locale
            1,234        | en | 1234
            1,234        | de | 1.234
            1.234        | de | 1234
            1.5          | de | 1.5
            1,23,4       |    | refused
            1.2.3        |    | refused
            1 2          |    | refused
            12%          |    | refused
            --1          |    | refused
            """)
    void aNumberIsReadIfItHasOneReading(String text, String locale, String expected) {
        assertThat(read(text, "numeric", locale, null, false)).isEqualTo(expected);
    }

    @Test
    void aDotIsInDoubtWhereCommasAreExpected() {
        assertThat(read("1.234", "numeric", null, null, true)).isEqualTo("--locale");
        assertThat(read("1.23", "numeric", null, null, true)).isEqualTo("1.23");
        ValueConverter column = new ValueConverter(
                Type.TEXT, TypeNameParser.parse("numeric"), new LiteralRules() {}, InputValueFormat.UNSPECIFIED);
        assertThat(column.convert("0,5")).isEqualTo(new BigDecimal("0.5"));
        assertThatThrownBy(() -> column.convert("1.234")).hasMessageContaining("a thousand times");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            31.12.2024                |       |            | 2024-12-31T00:00:00
            1.2.2024 7:05             |       |            | 2024-02-01T07:05:00
            5 Mar 2024                |       |            | 2024-03-05T00:00:00
            05-MAR-2024               |       |            | 2024-03-05T00:00:00
            Tuesday, March 5th, 2024  |       |            | 2024-03-05T00:00:00
            5. März 2024              | de    |            | 2024-03-05T00:00:00
            2024/3/5                  |       |            | 2024-03-05T00:00:00
            20240305                  |       |            | 2024-03-05T00:00:00
            13/02/2024                |       |            | 2024-02-13T00:00:00
            2/13/2024 12:30:00 AM     |       |            | 2024-02-13T00:30:00
            02/02/2024                |       |            | 2024-02-02T00:00:00
            01/02/2024                |       |            | --date-format
            01/02/2024                | en    |            | --date-format
            01/02/2024                | en-US |            | 2024-01-02T00:00:00
            01/02/2024                | en-GB |            | 2024-02-01T00:00:00
            1/2/2024 3:00 PM          |       | dd/MM/yyyy | 2024-02-01T15:00:00
            12/31/2024                |       | dd/MM/yyyy | --date-format
            30/02/2024                |       | dd/MM/yyyy | --date-format
            2024-03-05                |       | dd/MM/yyyy | 2024-03-05T00:00:00
            31.12.24                  |       |            | --date-format
            31.12.99                  |       | dd.MM.yy   | 1999-12-31T00:00:00
            12.31.2024                |       |            | --date-format
            45356                     |       |            | --date-format
            """)
    void aDateIsReadIfItHasOneReading(String text, String locale, String format, String expected) {
        assertThat(read(text, "timestamp", locale, format, false)).isEqualTo(expected);
    }

    @Test
    void aPatternThatWouldMisleadIsRefused() {
        for (String pattern : List.of("DD/MM/YYYY", "dd/mm/yyyy", "dd/MM/yyyy {")) {
            assertThatThrownBy(() -> new InputValueFormat(null, pattern)).isInstanceOf(CallpipeException.class);
        }
    }

    @Test
    void pythonsNaNIsANumberInARowButNoPartOfAJsonValue() {
        assertThat(JsonText.parse("[NaN, -Infinity, 1e999]"))
                .isEqualTo(List.of(Double.NaN, Double.NEGATIVE_INFINITY, new BigDecimal("1e999")));
        assertThatThrownBy(() -> JsonText.validate("{\"a\": [1, NaN]}")).hasMessageContaining("no NaN");
        assertThat(JsonText.validate("{\"a\": [1e999]}").text()).isEqualTo("{\"a\": [1e999]}");
        assertThatThrownBy(() -> JsonText.validate("[[1]")).hasMessageContaining("not JSON");
    }

    @ParameterizedTest
    @CsvSource({
        "4.01234E+12,bigint,refused",
        "'4,01234E+12',numeric(13),refused",
        "1E+11,bigint,refused",
        "1E+10,bigint,10000000000",
        "4.012345678901E+12,bigint,4012345678901",
        "1e12,bigint,1000000000000",
        "6.02E+12,double,6020000000000",
        "4.01234E+12,numeric,4012340000000"
    })
    void aWholeNumberThatASpreadsheetHasCutIsRefused(String text, String type, String expected) {
        assertThat(read(text, type, null, null, false)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "3.3000000000000003,'numeric(10,2)',3.3",
        "59.970000000000006,text,59.97",
        "2.9999999999999996,int,3",
        "0.30000000000000004,double,0.30000000000000004",
        "12345678901234567,bigint,12345678901234567"
    })
    void aSheetsNumberHasTheDigitsThatExcelShows(BigDecimal cell, String type, String expected) {
        ValueConverter ofSheet = new ValueConverter(
                new Field("n", Type.TEXT, null, "n"),
                TypeNameParser.parse(type),
                new LiteralRules() {},
                InputValueFormat.UNSPECIFIED);
        assertThat(ValueText.of(ofSheet.convert(cell))).isEqualTo(expected);
    }
}
