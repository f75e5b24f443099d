package io.github.callpipe.internal.execution;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Wording;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.engine.RowFilter;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunTotals;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.policy.ErrorRules;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import io.github.callpipe.io.Sink;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Manages a run's sinks, from claiming them to closing them. */
final class RunOutputs {
    private interface SinkOpeningStep {
        void apply(SinkWriter writer) throws IOException;
    }

    private final Map<Setting, Sink> sinks;
    private List<SinkWriter> writers = List.of();

    RunOutputs(Map<Setting, Sink> sinks) {
        this.sinks = sinks;
    }

    void claim() {
        for (Sink sink : sinks.values()) {
            try {
                sink.claim();
            } catch (IOException e) {
                throw JobErrors.refused("Cannot write to " + sink.name() + ": ", MessageText.ofException(e), ".");
            }
        }
    }

    /** Refuses fields that a sink cannot take, without touching any sink yet. */
    List<SinkWriter> check(List<Field> input, InputValueFormat inputValueFormat, OutputFields output) {
        writers = SinkWriter.createAll(sinks, input, inputValueFormat, output);
        writers.forEach(SinkWriter::check);
        return writers;
    }

    UnitOfWork.UnitOptions unitOptions(
            int width, boolean hasJournal, ErrorRules errors, Wording wording, @Nullable RowFilter rowFilter) {
        Sink output = sinks.get(Setting.OUT);
        return new UnitOfWork.UnitOptions(
                width,
                sinks.containsKey(Setting.NO_RESULT_OUT),
                hasJournal || (output != null && output.wantsGroups()),
                false,
                errors,
                wording,
                rowFilter);
    }

    /**
     * Opens the sinks.
     *
     * @param afterRefusal is run if a sink is refused because of its columns, by which time all sinks have been
     *     opened
     */
    void open(Consumer<CallpipeException> afterRefusal) {
        forEachWriter(SinkWriter::open);
        try {
            writers.forEach(SinkWriter::checkColumns);
        } catch (CallpipeException e) {
            afterRefusal.accept(e);
            throw e;
        }
        forEachWriter(SinkWriter::begin);
    }

    private void forEachWriter(SinkOpeningStep sinkOpeningStep) {
        for (SinkWriter writer : writers) {
            try {
                sinkOpeningStep.apply(writer);
            } catch (IOException e) {
                throw JobErrors.failed(
                        MessageText.of(
                                "Cannot write to " + writer.sink().name() + ": ",
                                MessageText.ofException(e),
                                ". No step has run."),
                        e);
            }
        }
    }

    /** Returns the writer of the output, or null if the run has no output. */
    @Nullable
    SinkWriter output() {
        return writers.stream().filter(SinkWriter::isOutput).findFirst().orElse(null);
    }

    /** Writes the rows that wait for the output's columns, and returns the given failure, merged with any new one. */
    private @Nullable RunAbortedException endColumnWait(@Nullable RunAbortedException end) {
        try {
            SinkWriter.endColumnWaits(writers);
            return end;
        } catch (RunAbortedException e) {
            return end == null ? e : end.merge(e);
        }
    }

    /**
     * Closes the sinks.
     *
     * @return the given failure, merged with any failure during closing
     */
    @Nullable
    RunAbortedException close(@Nullable RunAbortedException end, RunTotals totals) {
        RunAbortedException result = endColumnWait(end);
        for (SinkWriter writer : writers) {
            result = closeAndMergeFailure(writer.sink(), () -> writer.close(end == null), result);
            writer.updateRowsWritten(totals);
        }
        for (Sink sink : sinks.values()) {
            result = closeAndMergeFailure(sink, sink::release, result);
        }
        return result;
    }

    private static @Nullable RunAbortedException closeAndMergeFailure(
            Sink sink, Closeable work, @Nullable RunAbortedException earlier) {
        try {
            work.close();
            return earlier;
        } catch (IOException | RuntimeException | VirtualMachineError e) {
            RunAbortedException end = RunAbortedException.outputFailed("Cannot finish writing " + sink.name(), e)
                    .addCaveat("Rows that are committed may be missing from " + sink.name() + ".");
            return earlier == null ? end : earlier.merge(end);
        }
    }
}
