package io.github.callpipe.internal.run;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Wording;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.Sieve;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.policy.ErrorRules;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.value.Spelling;
import io.github.callpipe.io.Sink;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Manages a run's sinks, from claiming them to closing them. */
final class Outputs {
    private interface Opening {
        void of(SinkWriter writer) throws IOException;
    }

    private final Map<Setting, Sink> sinks;
    private List<SinkWriter> writers = List.of();

    Outputs(Map<Setting, Sink> sinks) {
        this.sinks = sinks;
    }

    void claim() {
        for (Sink sink : sinks.values()) {
            try {
                sink.claim();
            } catch (IOException e) {
                throw Problem.refused("Cannot write to " + sink.name() + ": ", Text.cause(e), ".");
            }
        }
    }

    /** Refuses fields that a sink cannot take, without touching any sink yet. */
    List<SinkWriter> check(List<Field> input, Spelling spelling, OutputFields output) {
        writers = SinkWriter.all(sinks, input, spelling, output);
        writers.forEach(SinkWriter::check);
        return writers;
    }

    UnitOfWork.Form form(int width, boolean hasJournal, ErrorRules errors, Wording wording, @Nullable Sieve sieve) {
        Sink output = sinks.get(Setting.OUT);
        return new UnitOfWork.Form(
                width,
                sinks.containsKey(Setting.NO_RESULT_OUT),
                hasJournal || (output != null && output.wantsGroups()),
                false,
                errors,
                wording,
                sieve);
    }

    /**
     * Opens the sinks.
     *
     * @param afterRefusal is run if a sink is refused because of its columns, by which time all sinks have been
     *     opened
     */
    void open(Consumer<CallpipeException> afterRefusal) {
        each(SinkWriter::open);
        try {
            writers.forEach(SinkWriter::checkColumns);
        } catch (CallpipeException e) {
            afterRefusal.accept(e);
            throw e;
        }
        each(SinkWriter::begin);
    }

    private void each(Opening opening) {
        for (SinkWriter writer : writers) {
            try {
                opening.of(writer);
            } catch (IOException e) {
                throw Problem.failed(
                        Text.of("Cannot write to " + writer.sink().name() + ": ", Text.cause(e), ". No step has run."),
                        e);
            }
        }
    }

    /**
     * Closes the sinks.
     *
     * @return the given failure, merged with any failure during closing
     */
    @Nullable
    EarlyEnd close(@Nullable EarlyEnd end, RunTotals totals) {
        EarlyEnd result = end;
        for (SinkWriter writer : writers) {
            result = closing(writer.sink(), () -> writer.close(end == null), result);
            writer.count(totals);
        }
        for (Sink sink : sinks.values()) {
            result = closing(sink, sink::release, result);
        }
        return result;
    }

    private static @Nullable EarlyEnd closing(Sink sink, Closeable work, @Nullable EarlyEnd earlier) {
        try {
            work.close();
            return earlier;
        } catch (IOException | RuntimeException | VirtualMachineError e) {
            EarlyEnd end = EarlyEnd.ofOutput("Cannot finish writing " + sink.name(), e)
                    .but("Rows that are committed may be missing from " + sink.name() + ".");
            return earlier == null ? end : earlier.and(end);
        }
    }
}
