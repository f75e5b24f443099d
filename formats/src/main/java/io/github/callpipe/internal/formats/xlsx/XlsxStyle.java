package io.github.callpipe.internal.formats.xlsx;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a cell's format shows its number as. Nothing else tells a date from other numbers. */
enum XlsxStyle {
    NUMBER,
    DATE,
    TIME,
    ELAPSED;

    /** A styles part's cell styles, in the order by which cells refer to them. */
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
        return formats.stream().map(id -> spelled.getOrDefault(id, builtIn(id))).toList();
    }

    /** Those from 27 to 36 and from 50 to 58 are East Asian, and those from 71 are Thai. */
    private static XlsxStyle builtIn(int id) {
        return switch (id) {
            case 14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 71, 72, 73, 74, 77, 81 -> DATE;
            case 18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 75, 76, 78, 80 -> TIME;
            case 46, 79 -> ELAPSED;
            default -> id >= 50 && id <= 58 ? DATE : NUMBER;
        };
    }

    private static XlsxStyle of(String code) {
        String format = Words.lower(code);
        if (format.matches(".*\\[(h+|m+|s+)].*")) {
            return ELAPSED;
        }
        String letters = format.replaceAll("\"[^\"]*\"|\\[[^]]*]|[\\\\_*].|general|standard", "");
        return letters.matches(".*([yd]|mmm).*") ? DATE : letters.matches(".*[hs].*") ? TIME : NUMBER;
    }
}
