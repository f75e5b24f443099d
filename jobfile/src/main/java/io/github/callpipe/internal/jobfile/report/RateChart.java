package io.github.callpipe.internal.jobfile.report;

import io.github.callpipe.Summary;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The geometry of the chart of a run's rate over time.
 *
 * @param outline the points of a polygon that is filled down to the axis
 */
record RateChart(String outline, String topLabel, String endLabel) {
    private static final int WIDTH = 1000;
    private static final int HEIGHT = 200;

    /** Rates over shorter times than this share of the run would show the batches rather than the trend. */
    private static final int MAX_STEPS = 60;

    /** Returns null if no row was sent. */
    static @Nullable RateChart of(List<Summary.ProgressPoint> points) {
        Summary.ProgressPoint last = points.isEmpty() ? null : points.get(points.size() - 1);
        if (last == null || last.rows() == 0 || last.elapsed().isZero()) {
            return null;
        }
        double total = seconds(last);
        NavigableMap<Double, Double> rateUntil = new TreeMap<>();
        Summary.ProgressPoint from = points.get(0);
        for (Summary.ProgressPoint point : points) {
            double span = seconds(point) - seconds(from);
            boolean leavesFullStep = total - seconds(point) >= total / MAX_STEPS;
            if (span > 0 && (point.equals(last) || (span >= total / MAX_STEPS && leavesFullStep))) {
                // A replayed transaction makes the count go back for a while.
                rateUntil.put(seconds(point), Math.max(0, point.rows() - from.rows()) / span);
                from = point;
            }
        }
        BigDecimal top =
                BigDecimal.valueOf(Collections.max(rateUntil.values())).round(new MathContext(2, RoundingMode.UP));
        StringBuilder outline = new StringBuilder(point(0, 0));
        double start = 0;
        for (Map.Entry<Double, Double> step : rateUntil.entrySet()) {
            double height = step.getValue() / top.doubleValue();
            outline.append(point(start / total, height)).append(point(step.getKey() / total, height));
            start = step.getKey();
        }
        return new RateChart(
                outline + point(1, 0),
                String.format(Locale.ROOT, "%,." + Math.max(0, top.scale()) + "f rows/s", top),
                RunReportPage.duration(last.elapsed()));
    }

    private static double seconds(Summary.ProgressPoint point) {
        return point.elapsed().toNanos() / 1e9;
    }

    private static String point(double across, double up) {
        return String.format(Locale.ROOT, "%.1f,%.1f ", across * WIDTH, (1 - up) * HEIGHT);
    }
}
