package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How a cell's format displays its number, which is the only way to tell a date from other numbers.
 *
 * @param zeroPadWidth the width to which an integer is padded with zeros
 */
record XlsxStyle(NumberDisplay display, int zeroPadWidth) {
    static final XlsxStyle GENERAL = new XlsxStyle(NumberDisplay.NUMBER, 0);

    enum NumberDisplay {
        NUMBER,
        DATE,
        TIME,
        ELAPSED
    }

    /** Reads the cell styles of a styles part, in the order of the indexes by which cells refer to them. */
    static List<XlsxStyle> read(XlsxPartReader xml) throws IOException {
        Map<Integer, XlsxStyle> spelled = new HashMap<>();
        List<Integer> formats = new ArrayList<>();
        while (xml.enter()) {
            switch (xml.name()) {
                case "numFmts" -> {
                    while (xml.enter("numFmt")) {
                        spelled.put(
                                xml.intAttribute("numFmtId", 0),
                                of(requireNonNullElse(xml.attribute("formatCode"), "")));
                        xml.leave();
                    }
                }
                case "cellXfs" -> {
                    while (xml.enter("xf")) {
                        formats.add(xml.intAttribute("numFmtId", 0));
                        xml.leave();
                    }
                }
                default -> xml.leave();
            }
        }
        return formats.stream()
                .map(id -> spelled.getOrDefault(id, new XlsxStyle(builtIn(id), 0)))
                .toList();
    }

    /** Classifies a built-in format. Ids 27 to 36 and 50 to 58 are East Asian formats, and ids from 71 are Thai. */
    private static NumberDisplay builtIn(int id) {
        return switch (id) {
            case 14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 71, 72, 73, 74, 77, 81 -> NumberDisplay.DATE;
            case 18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 75, 76, 78, 80 -> NumberDisplay.TIME;
            case 46, 79 -> NumberDisplay.ELAPSED;
            default -> id >= 50 && id <= 58 ? NumberDisplay.DATE : NumberDisplay.NUMBER;
        };
    }

    private static XlsxStyle of(String code) {
        String format = Words.lower(code);
        if (format.matches(".*\\[(h+|m+|s+)].*")) {
            return new XlsxStyle(NumberDisplay.ELAPSED, 0);
        }
        String letters = format.replaceAll("\"[^\"]*\"|\\[[^]]*]|[\\\\_*].|general|standard", "");
        NumberDisplay numberDisplay = letters.matches(".*([yd]|mmm).*")
                ? NumberDisplay.DATE
                : letters.matches(".*[hs].*") ? NumberDisplay.TIME : NumberDisplay.NUMBER;
        // The first section is for positive numbers, unless a condition says otherwise.
        String positive = letters.replaceFirst(";.*", "");
        boolean fills = positive.matches("[0# ()-]+") && !format.matches(".*\\[[<>=].*");
        return new XlsxStyle(
                numberDisplay, fills ? positive.replaceAll("[^0]", "").length() : 0);
    }
}
