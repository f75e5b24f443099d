package io.github.callpipe.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** One figure, as each round gave it. */
record Figures(List<Double> rounds) {
    Figures() {
        this(new ArrayList<>());
    }

    double median() {
        List<Double> sorted = rounds.stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }

    /** Round by round. */
    Figures over(Figures base) {
        return new Figures(IntStream.range(0, Math.min(rounds.size(), base.rounds.size()))
                .mapToObj(i -> rounds.get(i) / base.rounds.get(i))
                .toList());
    }

    /** The median, with the lowest and the highest; a dash if there are no figures. */
    String spread() {
        if (rounds.isEmpty()) {
            return "–";
        }
        String number = median() < 0.95 ? "%.2f" : median() < 30 ? "%.1f" : "%,.0f";
        return String.format(
                Locale.ROOT,
                number + " (" + number + "–" + number + ")",
                median(),
                Collections.min(rounds),
                Collections.max(rounds));
    }

    static void printHead(String... titles) {
        System.out.println();
        printRow(List.of(titles));
        System.out.println("|---".repeat(titles.length) + "|");
    }

    static void printRow(List<String> cells) {
        System.out.println("| " + String.join(" | ", cells) + " |");
    }
}
