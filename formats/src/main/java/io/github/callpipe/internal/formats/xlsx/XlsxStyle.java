package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How a cell's format displays its number, which is the only way to tell a date from other numbers.
 *
 * @param digits the width to which an integer is padded with zeros
 */
record XlsxStyle(Shown shown, int digits) {
    static final XlsxStyle GENERAL = new XlsxStyle(Shown.NUMBER, 0);

    enum Shown {
        NUMBER,
        DATE,
        TIME,
        ELAPSED
    }

    /** Reads the cell styles of a styles part, in the order of the indexes by which cells refer to them. */
    static List<XlsxStyle> read(XlsxPart xml) throws IOException {
        Map<Integer, XlsxStyle> spelled = new HashMap<>();
        List<Integer> formats = new ArrayList<>();
        while (xml.enter()) {
            switch (xml.name()) {
                case "numFmts" -> {
                    while (xml.enter("numFmt")) {
                        spelled.put(xml.number("numFmtId", 0), of(requireNonNullElse(xml.attribute("formatCode"), "")));
                        xml.leave();
                    }
                }
                case "cellXfs" -> {
                    while (xml.enter("xf")) {
                        formats.add(xml.number("numFmtId", 0));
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
    private static Shown builtIn(int id) {
        return switch (id) {
            case 14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 71, 72, 73, 74, 77, 81 -> Shown.DATE;
            case 18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 75, 76, 78, 80 -> Shown.TIME;
            case 46, 79 -> Shown.ELAPSED;
            default -> id >= 50 && id <= 58 ? Shown.DATE : Shown.NUMBER;
        };
    }

    private static XlsxStyle of(String code) {
        String format = Words.lower(code);
        if (format.matches(".*\\[(h+|m+|s+)].*")) {
            return new XlsxStyle(Shown.ELAPSED, 0);
        }
        String letters = format.replaceAll("\"[^\"]*\"|\\[[^]]*]|[\\\\_*].|general|standard", "");
        Shown shown = letters.matches(".*([yd]|mmm).*")
                ? Shown.DATE
                : letters.matches(".*[hs].*") ? Shown.TIME : Shown.NUMBER;
        // The first section is for positive numbers, unless a condition says otherwise.
        String positive = letters.replaceFirst(";.*", "");
        boolean fills = positive.matches("[0# ()-]+") && !format.matches(".*\\[[<>=].*");
        return new XlsxStyle(shown, fills ? positive.replaceAll("[^0]", "").length() : 0);
    }
}
