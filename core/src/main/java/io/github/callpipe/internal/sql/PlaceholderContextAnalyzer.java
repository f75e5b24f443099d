package io.github.callpipe.internal.sql;

import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.PlaceholderContext.ReferencedTable;
import io.github.callpipe.internal.sql.PlaceholderContext.SimpleContext;
import io.github.callpipe.internal.value.Temporals;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link PlaceholderContext} of a placeholder. Anything other than the common SQL patterns yields an unknown context.
 */
public final class PlaceholderContextAnalyzer {
    private static final String[] TYPE_PRESERVING_FUNCTIONS = {
        "COALESCE", "IFNULL", "NVL", "NULLIF", "GREATEST", "LEAST", "TRIM", "BTRIM", "LTRIM", "RTRIM"
    };
    private static final String[] TEXT_FUNCTIONS = {
        "CONCAT",
        "CONCAT_WS",
        "UPPER",
        "LOWER",
        "UCASE",
        "LCASE",
        "LENGTH",
        "CHAR_LENGTH",
        "CHARACTER_LENGTH",
        "LEN",
        "REPLACE",
        "REVERSE",
        "STR_TO_DATE",
        "TO_DATE",
        "TO_TIMESTAMP",
        "TO_NUMBER",
        "FIND_IN_SET",
        "INSTR",
        "MD5",
        "SHA1",
        "SHA2",
        "QUOTE",
        "JSON_QUOTE",
        "JSON_OBJECT",
        "JSON_ARRAY",
        "REGEXP_REPLACE",
        "REGEXP_SUBSTR",
        "REGEXP_INSTR",
        "TRANSLATE"
    };
    private static final String[] FUNCTIONS_WITH_TEXT_FIRST = {
        "SUBSTRING", "SUBSTR", "SUBSTRING_INDEX", "LEFT", "RIGHT", "MID", "LPAD", "RPAD", "REPEAT", "LOCATE"
    };
    private static final String[] FUNCTIONS_WITH_DATE_FIRST = {
        "DATE",
        "YEAR",
        "MONTH",
        "DAY",
        "DAYOFMONTH",
        "DAYOFWEEK",
        "WEEKDAY",
        "WEEK",
        "QUARTER",
        "LAST_DAY",
        "DATE_ADD",
        "DATE_SUB",
        "ADDDATE",
        "SUBDATE",
        "DATE_FORMAT",
        "DATEDIFF",
        "UNIX_TIMESTAMP"
    };
    private static final String[] NUMERIC_FUNCTIONS = {
        "ABS", "ROUND", "FLOOR", "CEIL", "CEILING", "MOD", "POWER", "SIGN", "SQRT", "TRUNCATE"
    };
    private static final String[] TEXT_OPERATORS = {"|", "LIKE", "ILIKE", "REGEXP", "RLIKE", "COLLATE"};
    private static final String[] COMPARISONS = {"=", "<", ">", "!"};
    private static final String[] PREDICATE_STARTS = {"=", "<", ">", "!", "BETWEEN", "IN", "NOT"};
    private static final String[] ARITHMETIC = {"+", "-", "*", "/", "%"};
    private static final String[] TOKENS_BEFORE_VALUE = {
        "(",
        ",",
        "SELECT",
        "DISTINCT",
        "WHERE",
        "ON",
        "AND",
        "OR",
        "NOT",
        "WHEN",
        "THEN",
        "ELSE",
        "HAVING",
        "IF",
        "SET",
        "UPDATE"
    };
    private static final String[] CLAUSES = {
        "SET", "UPDATE", "WHERE", "ON", "WHEN", "SELECT", "HAVING", "AND", "OR", "IF", "ELSIF", "THEN", "ELSE"
    };
    private static final String[] SELECT_LIST_TERMINATORS = {
        "FROM", "WHERE", "UNION", "ON", "RETURNING", "ORDER", "GROUP", "LIMIT", "INTO", ")", ";"
    };

    private final SqlTokens sqlTokens;

    /** This holds, for each token, the index of the enclosing parenthesis or CASE, or -1. */
    private final int[] enclosingIndexes;

    public PlaceholderContextAnalyzer(SqlTokens sqlTokens) {
        this.sqlTokens = sqlTokens;
        this.enclosingIndexes = new int[sqlTokens.size()];
        int open = -1;
        for (int i = 0; i < enclosingIndexes.length; i++) {
            boolean closes = sqlTokens.at(open).is("CASE")
                    ? sqlTokens.at(i).is("END") && !sqlTokens.at(i + 1).isAny("IF", "LOOP")
                    : sqlTokens.at(i).is(")");
            open = closes && open >= 0 ? enclosingIndexes[open] : open;
            enclosingIndexes[i] = open;
            open = sqlTokens.at(i).is("(")
                            || (sqlTokens.at(i).is("CASE")
                                    && !sqlTokens.at(i - 1).is("END"))
                    ? i
                    : open;
        }
    }

    /** @param colon the index of the placeholder's colon */
    public PlaceholderContext contextOf(int colon) {
        return contextOf(colon, colon + 2);
    }

    /** Returns the context of the expression between these token indexes, of which {@code to} is exclusive. */
    private PlaceholderContext contextOf(int from, int to) {
        SqlToken before = sqlTokens.at(from - 1);
        SqlToken after = sqlTokens.at(to);
        if (sqlTokens.matchesAt(to, ":", ":")) {
            return new PlaceholderContext.CastContext(
                    sqlTokens.at(to + 2).text() + (sqlTokens.at(to + 3).is("[") ? "[]" : ""));
        } else if (before.isAny("DATE", "TIMESTAMP")) {
            return new PlaceholderContext.CastContext(before.text());
        } else if (before.isAny(TEXT_OPERATORS)
                || after.isAny(TEXT_OPERATORS)
                || sqlTokens.matchesAt(to, "NOT", "LIKE")
                || (after.is("IS") && (before.isAny(TOKENS_BEFORE_VALUE) || before.is("=")))) {
            return SimpleContext.TEXT;
        } else if (before.isAny("*", "/") || after.isAny("*", "/")) {
            return new PlaceholderContext.IndirectContext(SimpleContext.NUMBER);
        } else if (before.isAny("+", "-") || after.isAny("+", "-")) {
            return new PlaceholderContext.IndirectContext(summandContext(from, to));
        } else if (before.is("(") && after.is("AS") && sqlTokens.at(from - 2).isAny("CAST", "TRY_CAST")) {
            return new PlaceholderContext.CastContext(sqlTokens
                    .slice(to + 1, sqlTokens.closingParenthesis(from - 1))
                    .text());
        } else if (sqlTokens.matchesAt(from - 2, "=", ">") || sqlTokens.matchesAt(from - 2, ":", "=")) {
            return SimpleContext.UNKNOWN;
        } else if (before.isAny("THEN", "ELSE")
                && after.isAny("WHEN", "ELSE", "END")
                && sqlTokens.at(enclosingIndexes[from]).is("CASE")) {
            int end = to;
            while (end < sqlTokens.size() && enclosingIndexes[end] >= enclosingIndexes[from]) {
                end++;
            }
            return indirect(contextOf(enclosingIndexes[from], end + 1));
        } else if (before.isAny(COMPARISONS) && !after.isAny(PREDICATE_STARTS)) {
            int operator = from - 1;
            while (sqlTokens.at(operator - 1).isAny(COMPARISONS)) {
                operator--;
            }
            return operandBefore(operator, operator == from - 1 && before.is("="));
        } else if (before.is("BETWEEN") || (before.is("AND") && findBetween(from - 1) >= 0)) {
            int between = before.is("AND") ? findBetween(from - 1) : from - 1;
            return operandBefore(sqlTokens.at(between - 1).is("NOT") ? between - 1 : between, false);
        } else if ((before.isAny(TOKENS_BEFORE_VALUE) || before.is("=")) && after.isAny(PREDICATE_STARTS)) {
            int operand = to;
            while (sqlTokens.at(operand).isAny(PREDICATE_STARTS)
                    || sqlTokens.at(operand).is("(")) {
                operand++;
            }
            return operandAt(operand);
        } else if (before.isAny("(", ",")
                && after.isAny(",", ")")
                && sqlTokens.at(enclosingIndexes[from]).is("(")
                && !sqlTokens.at(enclosingIndexes[from] + 1).is("SELECT")) {
            return listItemContext(from, enclosingIndexes[from]);
        }
        return before.isAny("SELECT", "DISTINCT", ",") && (after.isName() || after.isAny(",", ")", ";"))
                ? selectItemContext(from)
                : SimpleContext.UNKNOWN;
    }

    private static PlaceholderContext indirect(PlaceholderContext outer) {
        return outer instanceof PlaceholderContext.IndirectContext || outer == SimpleContext.UNTYPED
                ? outer
                : new PlaceholderContext.IndirectContext(outer);
    }

    /** A value that is added to a date is not itself a date. */
    private PlaceholderContext summandContext(int from, int to) {
        if (sqlTokens.at(to + 1).is("INTERVAL")) {
            return SimpleContext.DATE;
        }
        return sqlTokens.at(from - 1).isAny("+", "-") && sqlTokens.at(from - 2).isAny(TOKENS_BEFORE_VALUE)
                ? SimpleContext.NUMBER
                : sqlTokens.at(from - 1).isAny("+", "-") ? operandBefore(from - 1, false) : operandAt(to + 1);
    }

    /** Returns the index of the BETWEEN that this AND belongs to, or -1. */
    private int findBetween(int and) {
        int word = findPrevious(and, "BETWEEN", "AND", "OR", "WHERE", "WHEN", "ON");
        return sqlTokens.at(word).is("BETWEEN") ? word : -1;
    }

    /**
     * Returns the index of the nearest of these words before the token, within the same parentheses and statement, or
     * -1.
     */
    private int findPrevious(int index, String... words) {
        for (int i = index - 1; i > enclosingIndexes[index] && !sqlTokens.at(i).is(";"); i--) {
            if (enclosingIndexes[i] == enclosingIndexes[index]
                    && sqlTokens.at(i).isAny(words)) {
                return i;
            }
        }
        return -1;
    }

    /** @param mayAssign whether the operator is a lone equals sign */
    private PlaceholderContext operandBefore(int operator, boolean mayAssign) {
        int start = operator - 1;
        while (sqlTokens.at(start - 1).is(".") && sqlTokens.at(start - 2).isName()) {
            start -= 2;
        }
        if (sqlTokens.at(start - 1).isAny("@", ":", "|")
                || sqlTokens.at(start - 1).isAny(ARITHMETIC)) {
            return SimpleContext.UNKNOWN;
        }
        boolean isStored = mayAssign
                && sqlTokens.at(start - 1).isAny("SET", "UPDATE", ",")
                && sqlTokens.at(findPrevious(operator, CLAUSES)).isAny("SET", "UPDATE");
        return operand(start, operator, isStored);
    }

    private PlaceholderContext operandAt(int start) {
        if (sqlTokens.at(start).isAny("DATE", "TIMESTAMP", "CURRENT_DATE", "CURRENT_TIMESTAMP", "NOW", "CURDATE")) {
            return new PlaceholderContext.IndirectContext(SimpleContext.DATE);
        }
        int end = start + Math.max(1, 2 * sqlTokens.qualifiedNameAt(start).size() - 1);
        return sqlTokens.at(end).isAny("(", ":", "|") || sqlTokens.at(end).isAny(ARITHMETIC)
                ? SimpleContext.UNKNOWN
                : operand(start, end, false);
    }

    private PlaceholderContext operand(int start, int end, boolean isStored) {
        SqlToken last = sqlTokens.at(end - 1);
        if (last.kind() == SqlToken.SqlTokenKind.STRING) {
            return Temporals.parse(last.unquotedText()) == null
                    ? SimpleContext.TEXT
                    : new PlaceholderContext.IndirectContext(SimpleContext.DATE);
        } else if (!last.isName()) {
            return SimpleContext.UNKNOWN;
        } else if (last.kind() == SqlToken.SqlTokenKind.WORD
                && Character.isDigit(last.text().charAt(0))) {
            return new PlaceholderContext.IndirectContext(SimpleContext.NUMBER);
        }
        String qualifier = end - start > 1 ? Words.lower(sqlTokens.at(end - 3).unquotedText()) : null;
        List<ReferencedTable> tables = referencedTables(start, isStored).stream()
                .filter(referencedTable ->
                        qualifier == null || referencedTable.names().contains(qualifier))
                .toList();
        return new PlaceholderContext.ColumnContext(tables, last, isStored);
    }

    /**
     * Returns the tables of the statement that contains this token.
     *
     * @param onlyTargets whether to omit the tables that the statement only reads
     */
    private List<ReferencedTable> referencedTables(int index, boolean onlyTargets) {
        int start = index;
        while (!sqlTokens.at(start - 1).is(";")) {
            start--;
        }
        List<ReferencedTable> tables = new ArrayList<>();
        for (int i = start; !sqlTokens.at(i).is(";"); i++) {
            SqlToken clause = sqlTokens.at(i).isAny(",", "JOIN")
                    ? sqlTokens.at(findPrevious(
                            i, "FROM", "UPDATE", "USING", "SET", "WHERE", "SELECT", "BY", "RETURNING", "VALUES"))
                    : sqlTokens.at(i);
            boolean namesTable = clause.is("UPDATE")
                    || sqlTokens.at(i).is("INTO")
                    || (!onlyTargets && clause.isAny("FROM", "USING"));
            if (namesTable && !sqlTokens.at(i + 1).is("SET")) {
                Optional.ofNullable(tableAt(i + 1)).ifPresent(tables::add);
            }
        }
        return tables;
    }

    private @Nullable ReferencedTable tableAt(int index) {
        int start = index;
        while (sqlTokens.at(start).isAny("INTO", "IGNORE", "ONLY", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED")) {
            start++;
        }
        int end = start + 2 * sqlTokens.qualifiedNameAt(start).size() - 1;
        if (end <= start || sqlTokens.at(end).is("=")) {
            return null;
        }
        SqlToken alias = sqlTokens.at(sqlTokens.at(end).is("AS") ? end + 1 : end);
        return new ReferencedTable(
                sqlTokens.slice(start, end).text(),
                List.of(Words.lower(sqlTokens.at(end - 1).unquotedText()), Words.lower(alias.unquotedText())));
    }

    private int commasBetween(int first, int index) {
        return (int) IntStream.range(first, index)
                .filter(i -> enclosingIndexes[i] == enclosingIndexes[index]
                        && sqlTokens.at(i).is(","))
                .count();
    }

    private PlaceholderContext listItemContext(int from, int open) {
        SqlToken owner = sqlTokens.at(open - 1);
        int index = commasBetween(open + 1, from);
        int close = sqlTokens.closingParenthesis(open);
        int values = findPrevious(open, "VALUES", "VALUE", "SET", "UPDATE", "SELECT", "WHERE", "ON", "RETURNING");
        if (owner.isAny("VALUES", "VALUE", ",") && sqlTokens.at(values).isAny("VALUES", "VALUE")) {
            return insertedValueContext(
                    values, index, sqlTokens.listItemsAt(open).size());
        } else if (owner.is("IN")) {
            return operandBefore(sqlTokens.at(open - 2).is("NOT") ? open - 2 : open - 1, false);
        } else if (owner.is("CONVERT") && index == 0) {
            return new PlaceholderContext.CastContext(sqlTokens.slice(from, close).split(",").stream()
                    .skip(1)
                    .findFirst()
                    .map(SqlTokens::text)
                    .orElse(""));
        } else if (owner.isAny(TYPE_PRESERVING_FUNCTIONS)) {
            return indirect(contextOf(open - 1, close + 1));
        } else if (owner.isAny(TEXT_FUNCTIONS) || (index == 0 && owner.isAny(FUNCTIONS_WITH_TEXT_FIRST))) {
            return SimpleContext.TEXT;
        } else if (owner.isAny(NUMERIC_FUNCTIONS)) {
            return new PlaceholderContext.IndirectContext(SimpleContext.NUMBER);
        } else if (owner.isAny(FUNCTIONS_WITH_DATE_FIRST) && (index == 0 || owner.is("DATEDIFF"))) {
            return new PlaceholderContext.IndirectContext(SimpleContext.DATE);
        } else if (owner.isName() && !owner.isAny(TOKENS_BEFORE_VALUE)) {
            int start = open - 1;
            while (sqlTokens.at(start - 1).is(".") && sqlTokens.at(start - 2).isName()) {
                start -= 2;
            }
            return new PlaceholderContext.ArgumentContext(
                    sqlTokens.slice(start, open).text(), index);
        }
        return sqlTokens.listItemsAt(open).size() == 1 ? contextOf(open, close + 1) : SimpleContext.UNKNOWN;
    }

    /** A value that the statement merely returns stays text. */
    private PlaceholderContext selectItemContext(int from) {
        int select = findPrevious(from, "SELECT", "FROM", "WHERE", "BY", "INTO");
        if (!sqlTokens.at(select).is("SELECT")) {
            return SimpleContext.UNKNOWN;
        } else if (enclosingIndexes[from] >= 0) {
            return SimpleContext.UNTYPED;
        }
        SqlTokens list = sqlTokens.slice(select + 1, sqlTokens.find(select + 1, SELECT_LIST_TERMINATORS));
        boolean hasStar = list.split(",").stream()
                .anyMatch(item -> item.at(item.size() - 1).is("*"));
        if (findPrevious(select, "INSERT", "REPLACE") >= 0) {
            return hasStar
                    ? SimpleContext.UNKNOWN
                    : insertedValueContext(
                            select,
                            commasBetween(select + 1, from),
                            list.split(",").size());
        }
        return sqlTokens.statementHas(select, "INTO", "UNION") || findPrevious(select, "CREATE", "UNION") >= 0
                ? SimpleContext.UNTYPED
                : SimpleContext.TEXT;
    }

    /** @param source the index of the VALUES or SELECT that supplies the rows */
    private PlaceholderContext insertedValueContext(int source, int index, int count) {
        int insert = findPrevious(source, "INSERT", "REPLACE");
        int merge = insert < 0 ? -1 : findPrevious(insert, "MERGE");
        ReferencedTable referencedTable = insert < 0 ? null : tableAt((merge < 0 ? insert : merge) + 1);
        if (referencedTable == null) {
            return SimpleContext.UNTYPED;
        }
        int open = sqlTokens.find(insert, "(");
        if (open > source) {
            return new PlaceholderContext.ColumnPositionContext(referencedTable, index, count);
        }
        List<SqlTokens> columns = sqlTokens.listItemsAt(open);
        return columns.size() == count && columns.get(index).isOneName()
                ? new PlaceholderContext.ColumnContext(
                        List.of(referencedTable),
                        columns.get(index).at(columns.get(index).size() - 1),
                        true)
                : SimpleContext.UNKNOWN;
    }
}
