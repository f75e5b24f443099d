package io.github.callpipe.bench;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Bars for the workloads on loopback, as SVG. */
final class Chart {
    private static final int LEFT = 290;
    private static final int WIDTH = 440;
    private static final int TOP = 56;
    private static final int LINE = 44;
    private static final List<String> NAMES = List.of("Callpipe", "with --commit 5000", "floor, inside the server");
    private static final List<String> COLOURS = List.of("#1f6feb", "#d9822b", "#b8c0c8");

    private final Map<String, double[]> rows = new LinkedHashMap<>();

    /** @param multiples in the order of {@link #NAMES} */
    void add(String label, double... multiples) {
        rows.put(label, multiples);
    }

    String svg() {
        double most =
                rows.values().stream().flatMapToDouble(Arrays::stream).max().orElse(1);
        StringBuilder svg = new StringBuilder(String.format(
                Locale.ROOT,
                "<svg xmlns='http://www.w3.org/2000/svg' width='800' height='%d' font-family='sans-serif' font-size='12'>%n"
                        + "<rect width='100%%' height='100%%' fill='white'/>%n"
                        + "<text x='12' y='20' font-size='14' font-weight='bold'>Calls per second on loopback, as multiples of a JDBC loop with auto-commit</text>%n",
                TOP + LINE * rows.size()));
        for (int i = 0; i < NAMES.size(); i++) {
            svg.append(bar(12 + 190 * i, 32, 11, COLOURS.get(i), NAMES.get(i)));
        }
        int top = TOP;
        for (Map.Entry<String, double[]> row : rows.entrySet()) {
            svg.append(String.format(
                    Locale.ROOT,
                    "<text x='%d' y='%d' text-anchor='end'>%s</text>%n",
                    LEFT - 8,
                    top + 22,
                    row.getKey()));
            for (int i = 0; i < NAMES.size(); i++) {
                double multiple = row.getValue()[i];
                svg.append(bar(
                        LEFT,
                        top + 12 * i,
                        WIDTH * multiple / most,
                        COLOURS.get(i),
                        String.format(Locale.ROOT, "%.1f", multiple)));
            }
            top += LINE;
        }
        return svg.append("</svg>\n").toString();
    }

    private static String bar(int x, int y, double width, String colour, String text) {
        return String.format(
                Locale.ROOT,
                "<rect x='%d' y='%d' width='%.1f' height='11' fill='%s'/><text x='%.1f' y='%d' font-size='11'>%s</text>%n",
                x,
                y,
                width,
                colour,
                x + width + 4,
                y + 10,
                text);
    }
}
