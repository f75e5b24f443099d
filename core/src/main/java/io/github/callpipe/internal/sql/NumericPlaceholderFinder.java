package io.github.callpipe.internal.sql;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the placeholders of a condition that stand for numbers, because they are used in arithmetic or compared with a
 * number.
 */
public final class NumericPlaceholderFinder {
    private static final String[] COMPARISONS = {
        "=", "<", ">", "!", "BETWEEN", "SYMMETRIC", "IN", "IS", "NOT", "DISTINCT", "FROM"
    };
    private static final String[] SEPARATORS = {
        "AND", "OR", "XOR", "CASE", "WHEN", "THEN", "ELSE", "END", "SELECT", "WHERE", "ON", "HAVING", ","
    };

    /** The result of these functions has the same type as all their arguments. */
    private static final String[] TYPE_PRESERVING_FUNCTIONS = {
        "COALESCE", "IFNULL", "NVL", "NULLIF", "GREATEST", "LEAST"
    };

    private static final String[] NUMERIC_FUNCTIONS = {
        "ABS", "ROUND", "FLOOR", "CEIL", "CEILING", "MOD", "POWER", "SIGN", "SQRT"
    };
    private static final int MAX_DEPTH = 100;

    /** @param placeholders the placeholders that are numbers if this expression turns out to be a number */
    private record ExpressionTypeInfo(boolean isNumber, List<Integer> placeholders) {
        static final ExpressionTypeInfo OTHER = new ExpressionTypeInfo(false, List.of());
    }

    private final SqlTokens sqlTokens;
    private final Set<Integer> textPlaceholders;
    private final Set<Integer> numericPlaceholders;
    private final Set<Integer> found = new HashSet<>();

    private NumericPlaceholderFinder(
            SqlTokens sqlTokens, Set<Integer> textPlaceholders, Set<Integer> numericPlaceholders) {
        this.sqlTokens = sqlTokens;
        this.textPlaceholders = textPlaceholders;
        this.numericPlaceholders = numericPlaceholders;
    }

    /**
     * Placeholders are identified by {@link ParameterizedSql.NamedPlaceholder#tokenIndex}.
     *
     * @return the text placeholders that stand for numbers
     */
    public static Set<Integer> find(SqlTokens sqlTokens, Set<Integer> ofText, Set<Integer> ofNumbers) {
        NumericPlaceholderFinder marks = new NumericPlaceholderFinder(sqlTokens, ofText, ofNumbers);
        marks.analyzeExpressions(0, sqlTokens.size(), 0);
        return marks.found;
    }

    /** @return the expressions that are not operands of a comparison */
    private List<ExpressionTypeInfo> analyzeExpressions(int from, int to, int depth) {
        List<ExpressionTypeInfo> loose = new ArrayList<>();
        List<ExpressionTypeInfo> compared = new ArrayList<>();
        boolean between = false;
        int start = from;
        for (int i = from;
                i <= to && depth < MAX_DEPTH;
                i = (i < to && sqlTokens.at(i).is("(") ? Math.min(to - 1, sqlTokens.closingParenthesis(i)) : i) + 1) {
            boolean compares = i < to
                    && (sqlTokens.at(i).isAny(COMPARISONS)
                            || (between && sqlTokens.at(i).is("AND")));
            if (compares || i == to || sqlTokens.at(i).isAny(SEPARATORS)) {
                if (start < i) {
                    compared.add(analyzeArithmetic(start, i, depth));
                }
                start = i + 1;
                between = sqlTokens.at(i).is("BETWEEN")
                        || (between && sqlTokens.at(i).is("SYMMETRIC"));
                if (!compares) {
                    ExpressionTypeInfo all = unifyTypes(compared);
                    loose.add(compared.size() == 1 ? all : ExpressionTypeInfo.OTHER);
                    compared.clear();
                }
            }
        }
        return loose;
    }

    private ExpressionTypeInfo unifyTypes(List<ExpressionTypeInfo> values) {
        ExpressionTypeInfo all = new ExpressionTypeInfo(
                values.stream().anyMatch(ExpressionTypeInfo::isNumber),
                values.stream()
                        .flatMap(expressionTypeInfo -> expressionTypeInfo.placeholders().stream())
                        .toList());
        return all.isNumber() ? markAsNumber(all) : all;
    }

    private ExpressionTypeInfo markAsNumber(ExpressionTypeInfo expressionTypeInfo) {
        found.addAll(expressionTypeInfo.placeholders());
        return new ExpressionTypeInfo(true, List.of());
    }

    /** Terms that are joined by arithmetic form a number if each term is a number or a placeholder. */
    private ExpressionTypeInfo analyzeArithmetic(int from, int to, int depth) {
        List<ExpressionTypeInfo> terms = new ArrayList<>();
        int start = from;
        for (int i = from;
                i <= to;
                i = (i < to && sqlTokens.at(i).is("(") ? Math.min(to - 1, sqlTokens.closingParenthesis(i)) : i) + 1) {
            if (i == to || sqlTokens.at(i).isAny("+", "-", "*", "/", "%")) {
                if (start < i) {
                    ExpressionTypeInfo term = analyzeTerm(start, i, depth);
                    boolean multiplies = (i < to && sqlTokens.at(i).isAny("*", "/"))
                            || (start > from && sqlTokens.at(start - 1).isAny("*", "/"));
                    terms.add(multiplies && !term.placeholders().isEmpty() ? markAsNumber(term) : term);
                }
                start = i + 1;
            }
        }
        if (terms.contains(ExpressionTypeInfo.OTHER) || terms.isEmpty()) {
            return ExpressionTypeInfo.OTHER;
        }
        return terms.size() == 1 && !sqlTokens.at(from).is("-") ? terms.get(0) : markAsNumber(unifyTypes(terms));
    }

    private ExpressionTypeInfo analyzeTerm(int from, int to, int depth) {
        if (to - from == 2 && (textPlaceholders.contains(from) || numericPlaceholders.contains(from))) {
            return textPlaceholders.contains(from)
                    ? new ExpressionTypeInfo(false, List.of(from))
                    : new ExpressionTypeInfo(true, List.of());
        } else if (sqlTokens.slice(from, to).text().matches("(?i)(\\d+\\.?\\d*|\\.\\d+)(e\\d*)?")) {
            return new ExpressionTypeInfo(true, List.of());
        }
        ExpressionTypeInfo whole = ExpressionTypeInfo.OTHER;
        for (int i = from; i < to; i++) {
            if (sqlTokens.at(i).is("(")) {
                int closing = Math.min(to, sqlTokens.closingParenthesis(i));
                List<ExpressionTypeInfo> inner = analyzeExpressions(i + 1, closing, depth + 1);
                boolean isAll = closing == to - 1 && i <= from + 1;
                if (isAll && i > from && sqlTokens.at(from).isAny(NUMERIC_FUNCTIONS)) {
                    whole = markAsNumber(unifyTypes(inner));
                } else if (isAll
                        && (i == from
                                ? !sqlTokens.at(i + 1).isAny("SELECT", "CASE")
                                : sqlTokens.at(from).isAny(TYPE_PRESERVING_FUNCTIONS))) {
                    whole = unifyTypes(inner);
                }
                i = closing;
            }
        }
        return whole;
    }
}
