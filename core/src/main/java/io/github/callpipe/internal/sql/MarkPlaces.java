package io.github.callpipe.internal.sql;

import io.github.callpipe.internal.shared.Temporals;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.MarkPlace.Plain;
import io.github.callpipe.internal.sql.MarkPlace.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link MarkPlace} of a placeholder. Anything other than the common SQL patterns yields an unknown context.
 */
public final class MarkPlaces {
    private static final String[] KEEP_TYPE = {
        "COALESCE", "IFNULL", "NVL", "NULLIF", "GREATEST", "LEAST", "TRIM", "BTRIM", "LTRIM", "RTRIM"
    };
    private static final String[] OF_TEXT = {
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
    private static final String[] FIRST_OF_TEXT = {
        "SUBSTRING", "SUBSTR", "SUBSTRING_INDEX", "LEFT", "RIGHT", "MID", "LPAD", "RPAD", "REPEAT", "LOCATE"
    };
    private static final String[] FIRST_OF_DATE = {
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
    private static final String[] OF_NUMBERS = {
        "ABS", "ROUND", "FLOOR", "CEIL", "CEILING", "MOD", "POWER", "SIGN", "SQRT", "TRUNCATE"
    };
    private static final String[] TEXT_OPERATORS = {"|", "LIKE", "ILIKE", "REGEXP", "RLIKE", "COLLATE"};
    private static final String[] COMPARISONS = {"=", "<", ">", "!"};
    private static final String[] BEGIN_TEST = {"=", "<", ">", "!", "BETWEEN", "IN", "NOT"};
    private static final String[] ARITHMETIC = {"+", "-", "*", "/", "%"};
    private static final String[] BEGIN_VALUE = {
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
    private static final String[] END_SELECT_LIST = {
        "FROM", "WHERE", "UNION", "ON", "RETURNING", "ORDER", "GROUP", "LIMIT", "INTO", ")", ";"
    };

    private final Code code;

    /** This holds, for each token, the index of the enclosing parenthesis or CASE, or -1. */
    private final int[] brackets;

    public MarkPlaces(Code code) {
        this.code = code;
        this.brackets = new int[code.size()];
        int open = -1;
        for (int i = 0; i < brackets.length; i++) {
            boolean closes = code.at(open).is("CASE")
                    ? code.at(i).is("END") && !code.at(i + 1).isAny("IF", "LOOP")
                    : code.at(i).is(")");
            open = closes && open >= 0 ? brackets[open] : open;
            brackets[i] = open;
            open = code.at(i).is("(")
                            || (code.at(i).is("CASE") && !code.at(i - 1).is("END"))
                    ? i
                    : open;
        }
    }

    /** @param colon the index of the placeholder's colon */
    public MarkPlace of(int colon) {
        return of(colon, colon + 2);
    }

    /** Returns the context of the expression between these token indexes, of which {@code to} is exclusive. */
    private MarkPlace of(int from, int to) {
        Token before = code.at(from - 1);
        Token after = code.at(to);
        if (code.reads(to, ":", ":")) {
            return new MarkPlace.Cast(code.at(to + 2).text() + (code.at(to + 3).is("[") ? "[]" : ""));
        } else if (before.isAny("DATE", "TIMESTAMP")) {
            return new MarkPlace.Cast(before.text());
        } else if (before.isAny(TEXT_OPERATORS)
                || after.isAny(TEXT_OPERATORS)
                || code.reads(to, "NOT", "LIKE")
                || (after.is("IS") && (before.isAny(BEGIN_VALUE) || before.is("=")))) {
            return Plain.TEXT;
        } else if (before.isAny("*", "/") || after.isAny("*", "/")) {
            return new MarkPlace.Indirect(Plain.NUMBER);
        } else if (before.isAny("+", "-") || after.isAny("+", "-")) {
            return new MarkPlace.Indirect(summand(from, to));
        } else if (before.is("(") && after.is("AS") && code.at(from - 2).isAny("CAST", "TRY_CAST")) {
            return new MarkPlace.Cast(code.part(to + 1, code.closing(from - 1)).text());
        } else if (code.reads(from - 2, "=", ">") || code.reads(from - 2, ":", "=")) {
            return Plain.UNKNOWN;
        } else if (before.isAny("THEN", "ELSE")
                && after.isAny("WHEN", "ELSE", "END")
                && code.at(brackets[from]).is("CASE")) {
            int end = to;
            while (end < code.size() && brackets[end] >= brackets[from]) {
                end++;
            }
            return indirect(of(brackets[from], end + 1));
        } else if (before.isAny(COMPARISONS) && !after.isAny(BEGIN_TEST)) {
            int operator = from - 1;
            while (code.at(operator - 1).isAny(COMPARISONS)) {
                operator--;
            }
            return operandBefore(operator, operator == from - 1 && before.is("="));
        } else if (before.is("BETWEEN") || (before.is("AND") && between(from - 1) >= 0)) {
            int between = before.is("AND") ? between(from - 1) : from - 1;
            return operandBefore(code.at(between - 1).is("NOT") ? between - 1 : between, false);
        } else if ((before.isAny(BEGIN_VALUE) || before.is("=")) && after.isAny(BEGIN_TEST)) {
            int operand = to;
            while (code.at(operand).isAny(BEGIN_TEST) || code.at(operand).is("(")) {
                operand++;
            }
            return operandAt(operand);
        } else if (before.isAny("(", ",")
                && after.isAny(",", ")")
                && code.at(brackets[from]).is("(")
                && !code.at(brackets[from] + 1).is("SELECT")) {
            return listItem(from, brackets[from]);
        }
        return before.isAny("SELECT", "DISTINCT", ",") && (after.isName() || after.isAny(",", ")", ";"))
                ? selected(from)
                : Plain.UNKNOWN;
    }

    private static MarkPlace indirect(MarkPlace outer) {
        return outer instanceof MarkPlace.Indirect || outer == Plain.UNTYPED ? outer : new MarkPlace.Indirect(outer);
    }

    /** A value that is added to a date is not itself a date. */
    private MarkPlace summand(int from, int to) {
        if (code.at(to + 1).is("INTERVAL")) {
            return Plain.DATE;
        }
        return code.at(from - 1).isAny("+", "-") && code.at(from - 2).isAny(BEGIN_VALUE)
                ? Plain.NUMBER
                : code.at(from - 1).isAny("+", "-") ? operandBefore(from - 1, false) : operandAt(to + 1);
    }

    /** Returns the index of the BETWEEN that this AND belongs to, or -1. */
    private int between(int and) {
        int word = previous(and, "BETWEEN", "AND", "OR", "WHERE", "WHEN", "ON");
        return code.at(word).is("BETWEEN") ? word : -1;
    }

    /**
     * Returns the index of the nearest of these words before the token, within the same parentheses and statement, or
     * -1.
     */
    private int previous(int index, String... words) {
        for (int i = index - 1; i > brackets[index] && !code.at(i).is(";"); i--) {
            if (brackets[i] == brackets[index] && code.at(i).isAny(words)) {
                return i;
            }
        }
        return -1;
    }

    /** @param mayAssign whether the operator is a lone equals sign */
    private MarkPlace operandBefore(int operator, boolean mayAssign) {
        int start = operator - 1;
        while (code.at(start - 1).is(".") && code.at(start - 2).isName()) {
            start -= 2;
        }
        if (code.at(start - 1).isAny("@", ":", "|") || code.at(start - 1).isAny(ARITHMETIC)) {
            return Plain.UNKNOWN;
        }
        boolean isStored = mayAssign
                && code.at(start - 1).isAny("SET", "UPDATE", ",")
                && code.at(previous(operator, CLAUSES)).isAny("SET", "UPDATE");
        return operand(start, operator, isStored);
    }

    private MarkPlace operandAt(int start) {
        if (code.at(start).isAny("DATE", "TIMESTAMP", "CURRENT_DATE", "CURRENT_TIMESTAMP", "NOW", "CURDATE")) {
            return new MarkPlace.Indirect(Plain.DATE);
        }
        int end = start + Math.max(1, 2 * code.name(start).size() - 1);
        return code.at(end).isAny("(", ":", "|") || code.at(end).isAny(ARITHMETIC)
                ? Plain.UNKNOWN
                : operand(start, end, false);
    }

    private MarkPlace operand(int start, int end, boolean isStored) {
        Token last = code.at(end - 1);
        if (last.sort() == Token.Sort.STRING) {
            return Temporals.parse(last.content()) == null ? Plain.TEXT : new MarkPlace.Indirect(Plain.DATE);
        } else if (!last.isName()) {
            return Plain.UNKNOWN;
        } else if (last.sort() == Token.Sort.WORD
                && Character.isDigit(last.text().charAt(0))) {
            return new MarkPlace.Indirect(Plain.NUMBER);
        }
        String qualifier = end - start > 1 ? Words.lower(code.at(end - 3).content()) : null;
        List<Table> tables = tables(start, isStored).stream()
                .filter(table -> qualifier == null || table.names().contains(qualifier))
                .toList();
        return new MarkPlace.Column(tables, last, isStored);
    }

    /**
     * Returns the tables of the statement that contains this token.
     *
     * @param onlyTargets whether to omit the tables that the statement only reads
     */
    private List<Table> tables(int index, boolean onlyTargets) {
        int start = index;
        while (!code.at(start - 1).is(";")) {
            start--;
        }
        List<Table> tables = new ArrayList<>();
        for (int i = start; !code.at(i).is(";"); i++) {
            Token clause = code.at(i).isAny(",", "JOIN")
                    ? code.at(previous(
                            i, "FROM", "UPDATE", "USING", "SET", "WHERE", "SELECT", "BY", "RETURNING", "VALUES"))
                    : code.at(i);
            boolean namesTable =
                    clause.is("UPDATE") || code.at(i).is("INTO") || (!onlyTargets && clause.isAny("FROM", "USING"));
            if (namesTable && !code.at(i + 1).is("SET")) {
                Optional.ofNullable(table(i + 1)).ifPresent(tables::add);
            }
        }
        return tables;
    }

    private @Nullable Table table(int index) {
        int start = index;
        while (code.at(start).isAny("INTO", "IGNORE", "ONLY", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED")) {
            start++;
        }
        int end = start + 2 * code.name(start).size() - 1;
        if (end <= start || code.at(end).is("=")) {
            return null;
        }
        Token alias = code.at(code.at(end).is("AS") ? end + 1 : end);
        return new Table(
                code.part(start, end).text(),
                List.of(Words.lower(code.at(end - 1).content()), Words.lower(alias.content())));
    }

    private int commasBetween(int first, int index) {
        return (int) IntStream.range(first, index)
                .filter(i -> brackets[i] == brackets[index] && code.at(i).is(","))
                .count();
    }

    private MarkPlace listItem(int from, int open) {
        Token owner = code.at(open - 1);
        int index = commasBetween(open + 1, from);
        int close = code.closing(open);
        int values = previous(open, "VALUES", "VALUE", "SET", "UPDATE", "SELECT", "WHERE", "ON", "RETURNING");
        if (owner.isAny("VALUES", "VALUE", ",") && code.at(values).isAny("VALUES", "VALUE")) {
            return inserted(values, index, code.list(open).size());
        } else if (owner.is("IN")) {
            return operandBefore(code.at(open - 2).is("NOT") ? open - 2 : open - 1, false);
        } else if (owner.is("CONVERT") && index == 0) {
            return new MarkPlace.Cast(code.part(from, close).split(",").stream()
                    .skip(1)
                    .findFirst()
                    .map(Code::text)
                    .orElse(""));
        } else if (owner.isAny(KEEP_TYPE)) {
            return indirect(of(open - 1, close + 1));
        } else if (owner.isAny(OF_TEXT) || (index == 0 && owner.isAny(FIRST_OF_TEXT))) {
            return Plain.TEXT;
        } else if (owner.isAny(OF_NUMBERS)) {
            return new MarkPlace.Indirect(Plain.NUMBER);
        } else if (owner.isAny(FIRST_OF_DATE) && (index == 0 || owner.is("DATEDIFF"))) {
            return new MarkPlace.Indirect(Plain.DATE);
        } else if (owner.isName() && !owner.isAny(BEGIN_VALUE)) {
            int start = open - 1;
            while (code.at(start - 1).is(".") && code.at(start - 2).isName()) {
                start -= 2;
            }
            return new MarkPlace.Argument(code.part(start, open).text(), index);
        }
        return code.list(open).size() == 1 ? of(open, close + 1) : Plain.UNKNOWN;
    }

    /** A value that the statement merely returns stays text. */
    private MarkPlace selected(int from) {
        int select = previous(from, "SELECT", "FROM", "WHERE", "BY", "INTO");
        if (!code.at(select).is("SELECT")) {
            return Plain.UNKNOWN;
        } else if (brackets[from] >= 0) {
            return Plain.UNTYPED;
        }
        Code list = code.part(select + 1, code.find(select + 1, END_SELECT_LIST));
        boolean hasStar = list.split(",").stream()
                .anyMatch(item -> item.at(item.size() - 1).is("*"));
        if (previous(select, "INSERT", "REPLACE") >= 0) {
            return hasStar
                    ? Plain.UNKNOWN
                    : inserted(
                            select,
                            commasBetween(select + 1, from),
                            list.split(",").size());
        }
        return code.statementHas(select, "INTO", "UNION") || previous(select, "CREATE", "UNION") >= 0
                ? Plain.UNTYPED
                : Plain.TEXT;
    }

    /** @param source the index of the VALUES or SELECT that supplies the rows */
    private MarkPlace inserted(int source, int index, int count) {
        int insert = previous(source, "INSERT", "REPLACE");
        int merge = insert < 0 ? -1 : previous(insert, "MERGE");
        Table table = insert < 0 ? null : table((merge < 0 ? insert : merge) + 1);
        if (table == null) {
            return Plain.UNTYPED;
        }
        int open = code.find(insert, "(");
        if (open > source) {
            return new MarkPlace.ColumnAt(table, index, count);
        }
        List<Code> columns = code.list(open);
        return columns.size() == count && columns.get(index).isOneName()
                ? new MarkPlace.Column(
                        List.of(table), columns.get(index).at(columns.get(index).size() - 1), true)
                : Plain.UNKNOWN;
    }
}
