package io.github.callpipe.internal.sql;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the placeholders of a condition that stand for numbers, because they are used in arithmetic or compared with a
 * number.
 */
public final class NumberMarks {
    private static final String[] COMPARISONS = {
        "=", "<", ">", "!", "BETWEEN", "SYMMETRIC", "IN", "IS", "NOT", "DISTINCT", "FROM"
    };
    private static final String[] SEPARATORS = {
        "AND", "OR", "XOR", "CASE", "WHEN", "THEN", "ELSE", "END", "SELECT", "WHERE", "ON", "HAVING", ","
    };

    /** The result of these functions has the same type as all their arguments. */
    private static final String[] OF_ONE_TYPE = {"COALESCE", "IFNULL", "NVL", "NULLIF", "GREATEST", "LEAST"};

    private static final String[] OF_NUMBERS = {
        "ABS", "ROUND", "FLOOR", "CEIL", "CEILING", "MOD", "POWER", "SIGN", "SQRT"
    };
    private static final int MOST_DEPTH = 100;

    /** @param marks the placeholders that are numbers if this expression turns out to be a number */
    private record Value(boolean isNumber, List<Integer> marks) {
        static final Value OTHER = new Value(false, List.of());
    }

    private final Code code;
    private final Set<Integer> ofText;
    private final Set<Integer> ofNumbers;
    private final Set<Integer> found = new HashSet<>();

    private NumberMarks(Code code, Set<Integer> ofText, Set<Integer> ofNumbers) {
        this.code = code;
        this.ofText = ofText;
        this.ofNumbers = ofNumbers;
    }

    /**
     * Placeholders are identified by {@link Binds.Mark#token}.
     *
     * @return the text placeholders that stand for numbers
     */
    public static Set<Integer> find(Code code, Set<Integer> ofText, Set<Integer> ofNumbers) {
        NumberMarks marks = new NumberMarks(code, ofText, ofNumbers);
        marks.values(0, code.size(), 0);
        return marks.found;
    }

    /** @return the expressions that are not operands of a comparison */
    private List<Value> values(int from, int to, int depth) {
        List<Value> loose = new ArrayList<>();
        List<Value> compared = new ArrayList<>();
        boolean between = false;
        int start = from;
        for (int i = from;
                i <= to && depth < MOST_DEPTH;
                i = (i < to && code.at(i).is("(") ? Math.min(to - 1, code.closing(i)) : i) + 1) {
            boolean compares = i < to
                    && (code.at(i).isAny(COMPARISONS) || (between && code.at(i).is("AND")));
            if (compares || i == to || code.at(i).isAny(SEPARATORS)) {
                if (start < i) {
                    compared.add(value(start, i, depth));
                }
                start = i + 1;
                between = code.at(i).is("BETWEEN") || (between && code.at(i).is("SYMMETRIC"));
                if (!compares) {
                    Value all = alike(compared);
                    loose.add(compared.size() == 1 ? all : Value.OTHER);
                    compared.clear();
                }
            }
        }
        return loose;
    }

    private Value alike(List<Value> values) {
        Value all = new Value(
                values.stream().anyMatch(Value::isNumber),
                values.stream().flatMap(value -> value.marks().stream()).toList());
        return all.isNumber() ? number(all) : all;
    }

    private Value number(Value value) {
        found.addAll(value.marks());
        return new Value(true, List.of());
    }

    /** Terms that are joined by arithmetic form a number if each term is a number or a placeholder. */
    private Value value(int from, int to, int depth) {
        List<Value> terms = new ArrayList<>();
        int start = from;
        for (int i = from; i <= to; i = (i < to && code.at(i).is("(") ? Math.min(to - 1, code.closing(i)) : i) + 1) {
            if (i == to || code.at(i).isAny("+", "-", "*", "/", "%")) {
                if (start < i) {
                    Value term = term(start, i, depth);
                    boolean multiplies = (i < to && code.at(i).isAny("*", "/"))
                            || (start > from && code.at(start - 1).isAny("*", "/"));
                    terms.add(multiplies && !term.marks().isEmpty() ? number(term) : term);
                }
                start = i + 1;
            }
        }
        if (terms.contains(Value.OTHER) || terms.isEmpty()) {
            return Value.OTHER;
        }
        return terms.size() == 1 && !code.at(from).is("-") ? terms.get(0) : number(alike(terms));
    }

    private Value term(int from, int to, int depth) {
        if (to - from == 2 && (ofText.contains(from) || ofNumbers.contains(from))) {
            return ofText.contains(from) ? new Value(false, List.of(from)) : new Value(true, List.of());
        } else if (code.part(from, to).text().matches("(?i)(\\d+\\.?\\d*|\\.\\d+)(e\\d*)?")) {
            return new Value(true, List.of());
        }
        Value whole = Value.OTHER;
        for (int i = from; i < to; i++) {
            if (code.at(i).is("(")) {
                int closing = Math.min(to, code.closing(i));
                List<Value> inner = values(i + 1, closing, depth + 1);
                boolean isAll = closing == to - 1 && i <= from + 1;
                if (isAll && i > from && code.at(from).isAny(OF_NUMBERS)) {
                    whole = number(alike(inner));
                } else if (isAll
                        && (i == from
                                ? !code.at(i + 1).isAny("SELECT", "CASE")
                                : code.at(from).isAny(OF_ONE_TYPE))) {
                    whole = alike(inner);
                }
                i = closing;
            }
        }
        return whole;
    }
}
