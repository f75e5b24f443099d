package io.github.callpipe.internal.sql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NumberMarksTest {
    /** A mark named n is of a number's type, and any other is text. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                ":a > 9 | a",
                "9.5 <= :a AND :b = 'x' | a",
                ":a <> -1 OR :b != .5 | a b",
                ":a > :n | a",
                ":a > :b | ",
                ":a * :b > :c | a b c",
                ":a + :b = :c | a b c",
                ":a BETWEEN 1 AND :b AND :c = 'x' | a b",
                ":a NOT IN (1, 2) | a",
                ":a IN ('1', :b) | ",
                "5 IN (:a, :b) | a b",
                "(:a) > (2 + 3) | a",
                "COALESCE(:a, 0) > :b | a b",
                "ABS(:a) > 1e3 | a",
                ":a IS DISTINCT FROM 0 | a",
                ":a IS NULL | ",
                "now() - 1 < :a | ",
                ":a::date > 5 | ",
                "length(:a) > 3 | ",
                ":a % 2 = 0 | a",
                ":a % 'similar' | ",
                "now() - :a * interval '1 day' > :b | a",
                "EXISTS (SELECT 1 FROM t WHERE k = :a AND :b > 0) | b",
                "CASE WHEN :a = 1 THEN :b ELSE :c END = 'x' | a",
                "NOT :a < 3 | a"
            })
    void textBesideANumberIsANumber(String condition, String expected) {
        List<ParameterizedSql.NamedPlaceholder> marks =
                ParameterizedSql.parse(condition, Set.of(), name -> true).placeholders();
        Map<Boolean, Set<Integer>> tokens = marks.stream()
                .collect(Collectors.partitioningBy(
                        mark -> mark.name().equals("n"),
                        Collectors.mapping(ParameterizedSql.NamedPlaceholder::tokenIndex, Collectors.toSet())));
        Set<Integer> found =
                NumericPlaceholderFinder.find(new SqlTokens(condition, Set.of()), tokens.get(false), tokens.get(true));
        assertThat(marks.stream()
                        .filter(mark -> found.contains(mark.tokenIndex()))
                        .map(ParameterizedSql.NamedPlaceholder::name)
                        .collect(joining(" ")))
                .isEqualTo(requireNonNullElse(expected, ""));
    }
}
