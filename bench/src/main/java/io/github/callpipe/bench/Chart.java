package io.github.callpipe.bench;

import java.util.List;
import java.util.Locale;

/** Panels of grouped bars, one below the other, as SVG. Each panel has its own scale. */
final class Chart {
    private static final int LEFT = 200;
    private static final int WIDTH = 530;
    private static final int BAR = 12;
    private static final List<String> COLOURS = List.of("#1f6feb", "#d9822b", "#b8c0c8");

    /** @param values in the order of the panel's series */
    record Group(String label, List<Double> values) {}

    private final StringBuilder body = new StringBuilder();
    private int top = 20;

    Chart(String title) {
        addHeading(title, 14);
    }

    void addPanel(String title, List<String> series, List<Group> groups) {
        top += 32;
        addHeading(title, 12);
        for (int i = 0; i < series.size(); i++) {
            body.append(bar(LEFT + 120 * i, top - 10, 11, COLOURS.get(i), series.get(i)));
        }
        top += BAR;
        double most = groups.stream().flatMap(group -> group.values().stream()).reduce(1.0, Math::max);
        for (Group group : groups) {
            body.append(String.format(
                    Locale.ROOT,
                    "<text x='%d' y='%d' text-anchor='end'>%s</text>%n",
                    LEFT - 8,
                    top + 22,
                    group.label()));
            for (int i = 0; i < series.size(); i++) {
                double value = group.values().get(i);
                body.append(bar(
                        LEFT, top, WIDTH * value / most, COLOURS.get(i), String.format(Locale.ROOT, "%.1f", value)));
                top += BAR;
            }
            top += 8;
        }
    }

    String svg() {
        return String.format(
                Locale.ROOT,
                "<svg xmlns='http://www.w3.org/2000/svg' width='800' height='%d' font-family='sans-serif' font-size='12'>%n"
                        + "<rect width='100%%' height='100%%' fill='white'/>%n%s</svg>%n",
                top,
                body);
    }

    private void addHeading(String text, int size) {
        body.append(String.format(
                Locale.ROOT, "<text x='12' y='%d' font-size='%d' font-weight='bold'>%s</text>%n", top, size, text));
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
