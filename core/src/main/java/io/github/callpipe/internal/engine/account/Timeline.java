package io.github.callpipe.internal.engine.account;

import io.github.callpipe.Summary;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Keeps a bounded number of evenly spread points of a run's progress. */
public final class Timeline {
    private static final int MAX_POINTS = 200;

    private final List<Summary.ProgressPoint> points = new ArrayList<>();
    private long startNanos;
    private long spacingNanos = TimeUnit.MILLISECONDS.toNanos(10);

    /** Sets the moment at which the first row is about to be sent. */
    public void start(long nanos) {
        startNanos = nanos;
        points.add(new Summary.ProgressPoint(Duration.ZERO, 0));
    }

    /** The last point is always the latest, so it is replaced until it is far enough from the point before it. */
    public void add(long nanos, long rows) {
        int last = points.size() - 1;
        if (last > 0
                && points.get(last)
                                .elapsed()
                                .minus(points.get(last - 1).elapsed())
                                .toNanos()
                        < spacingNanos) {
            points.remove(last);
        }
        if (points.size() == MAX_POINTS) {
            for (int i = 1; i < points.size(); i++) {
                points.remove(i);
            }
            spacingNanos = Math.max(2 * spacingNanos, 2 * (nanos - startNanos) / MAX_POINTS);
        }
        points.add(new Summary.ProgressPoint(Duration.ofNanos(nanos - startNanos), rows));
    }

    public List<Summary.ProgressPoint> points() {
        return List.copyOf(points);
    }
}
