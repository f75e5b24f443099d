package io.github.callpipe;

import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The short way to call one routine with default settings. Any other setting takes a {@link Job}. */
public final class Call {
    private final Callpipe callpipe;
    private Step.OfCall step;
    private @Nullable Consumer<? super Row> rejects;

    Call(Callpipe callpipe, String routine) {
        this.callpipe = callpipe;
        this.step = Step.call(routine);
    }

    /** Passes one value for all rows to a parameter, which is given by its name or by its position from 1. */
    public Call arg(String parameter, @Nullable Object value) {
        step = step.arg(parameter, value);
        return this;
    }

    /** Passes failing rows to the consumer, with the {@code error_…} fields, and lets the run continue. */
    public Call rejects(Consumer<? super Row> consumer) {
        rejects = consumer;
        return this;
    }

    /** Calls the routine once, with the values of {@link #arg}. */
    public List<Row> once() {
        return newRun().list(Row.class);
    }

    /** Calls the routine for each row, and returns the output. To keep the output of a run that fails, use {@link Run#to}. */
    public List<Row> list(Iterable<? extends Map<String, ?>> rows) {
        return newRun().from(Source.of(rows)).list(Row.class);
    }

    /** Calls the routine for each row, and discards the output. */
    public Summary run(Iterable<? extends Map<String, ?>> rows) {
        return newRun().from(Source.of(rows)).execute();
    }

    private Run newRun() {
        Run run = callpipe.newRun(Job.of(step));
        return rejects == null ? run : run.rejects(Sink.of(rejects));
    }
}
