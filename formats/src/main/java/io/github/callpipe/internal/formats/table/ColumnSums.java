package io.github.callpipe.internal.formats.table;

import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps running sums of a table's columns, to recognise a totals row. The sums only need to be approximate, so they are
 * floating-point.
 */
final class ColumnSums {
    private static final Pattern TOTAL_LABEL =
            Pattern.compile("(?iU)\\W*((grand|sub|overall|net|gross|sous|montant|importe|gran|zwischen|end)[ -]?)?"
                    + "(tota(l|ls|le|les|ux)|sum|summe|somme|suma|(ins)?gesamt\\w*|ergebnis)\\b.{0,30}");

    private static final int MAX_NUMBER_LENGTH = 30;

    /** A number may come with as many letters as a currency code has. */
    private static final int MAX_LETTERS = 3;

    /** Each column has two sums: one that assumes a decimal point, followed by one that assumes a decimal comma. */
    private final double[] sums;

    private final boolean[] hasAmounts;

    ColumnSums(int width) {
        sums = new double[2 * width];
        hasAmounts = new boolean[sums.length];
    }

    /** Returns whether a cell labels the line as a total in English, German, French or Spanish. */
    static boolean hasTotalLabel(TableLine tableLine) {
        return Stream.of(tableLine.cells())
                .anyMatch(cell -> cell instanceof String text
                        && TOTAL_LABEL.matcher(text.strip()).matches());
    }

    /** Adds a line, and returns whether one of its numbers equals the sum of the numbers above it. */
    boolean add(TableLine tableLine) {
        boolean isSum = false;
        for (int column = 0; column < Math.min(tableLine.cells().length, sums.length / 2); column++) {
            Object cell = tableLine.cells()[column];
            if (cell instanceof Number number) {
                isSum |= add(2 * column, number.doubleValue(), 0);
                isSum |= add(2 * column + 1, number.doubleValue(), 0);
            } else if (cell instanceof String text && text.length() <= MAX_NUMBER_LENGTH) {
                isSum |= add(column, text);
            }
        }
        return isSum;
    }

    private boolean add(int column, String text) {
        double digits = 0;
        double pointScale = 0;
        double commaScale = 0;
        int letters = 0;
        int signs = 0;
        boolean hasDigits = false;
        for (int i = 0; i < text.length() && letters <= MAX_LETTERS; i++) {
            char c = text.charAt(i);
            if (c >= '0' && c <= '9') {
                digits = 10 * digits + (c - '0');
                pointScale *= 10;
                commaScale *= 10;
                hasDigits = true;
            } else if (c == '.') {
                pointScale = 1;
            } else if (c == ',') {
                commaScale = 1;
            } else if (c == '-' || c == '(' || c == '\u2212') {
                signs++;
            } else if (Character.isLetter(c)) {
                letters++;
            }
        }
        if (!hasDigits || letters > MAX_LETTERS || signs > 1) {
            return false;
        }
        double signed = signs == 0 ? digits : -digits;
        boolean isSumWithPoint = addScaled(2 * column, signed, pointScale);
        return addScaled(2 * column + 1, signed, commaScale) || isSumWithPoint;
    }

    /** The rows may show rounded values, so a total with a fraction may be off by one in its last digit. */
    private boolean addScaled(int place, double digits, double scale) {
        return scale > 1 ? add(place, digits / scale, 1 / scale) : add(place, digits, 0);
    }

    /** If subtotals appear among the rows, the column adds up to twice the total, so that counts as a match too. */
    private boolean add(int place, double number, double slack) {
        double tolerance = slack + 1e-9 * (1 + Math.abs(number));
        boolean isSum = hasAmounts[place]
                && (Math.abs(sums[place] - number) <= tolerance || Math.abs(sums[place] / 2 - number) <= tolerance);
        sums[place] += number;
        hasAmounts[place] |= number != 0;
        return isSum;
    }
}
