package io.github.callpipe.internal.server;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.connect.Secrets;
import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.Inlet;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.run.Halt;
import io.github.callpipe.internal.run.Observer;
import io.github.callpipe.internal.run.Report;
import io.github.callpipe.internal.run.Run;
import io.github.callpipe.internal.run.Stop;
import io.javalin.http.Context;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A run that the workbench started. It goes on beside the requests that ask after it. */
final class Trial implements Observer, AutoCloseable {
    private static final int MESSAGES = 100;

    private final Preview results;
    private final @Nullable Preview rejects;
    private final Stop stop = new Stop();
    private final List<String> messages = new ArrayList<>();
    private final CompletableFuture<Report> report = new CompletableFuture<>();
    private volatile long rows;
    private volatile double share = -1;
    private volatile boolean started;

    Trial(boolean spreadsheetSafe, boolean keepsRejects) throws IOException {
        this.results = new Preview(spreadsheetSafe);
        this.rejects = keepsRejects ? new Preview(spreadsheetSafe) : null;
    }

    /** @param input opens the rows, given what takes its notes; null for one call */
    void start(Job job, Site site, @Nullable Function<Consumer<String>, Source> input) {
        started = true;
        new Thread(
                        () -> {
                            try (Source source = input == null ? null : input.apply(this::note)) {
                                Ends ends = new Ends(
                                        source == null ? new Inlet.None() : new Inlet.Rows(source),
                                        results,
                                        rejects,
                                        null);
                                report.complete(site.exposed(session -> Run.execute(job, session, ends, this, stop)));
                            } catch (IOException | RuntimeException e) {
                                report.complete(Report.of(Problem.failed(Secrets.hide(Words.cause(e)), e)));
                            } finally {
                                report.complete(Report.of(Problem.failed("The server could not go on.", null)));
                            }
                        },
                        "callpipe-workbench")
                .start();
    }

    @Override
    public synchronized void note(String text) {
        if (messages.size() < MESSAGES) {
            messages.add(text);
        }
    }

    @Override
    public void notice(long row, String text) {
        note(row == 0 ? text : "row " + row + ": " + text);
    }

    @Override
    public void progress(long done, double ofInput) {
        rows = done;
        share = ofInput;
    }

    boolean isOver() {
        return report.isDone();
    }

    /** A second request drops the connection. */
    Map<String, Object> stop() {
        stop.request();
        return state();
    }

    synchronized Map<String, Object> state() {
        Map<String, Object> state = new HashMap<>(
                Map.of("state", "running", "rows", rows, "share", share, "messages", List.copyOf(messages)));
        if (isOver()) {
            Report ended = report.join();
            Halt halt = ended.halt();
            state.put("state", halt == null ? "done" : halt.isStop() ? "stopped" : "failed");
            state.put("message", halt == null ? ended.tally().summary() : ended.message());
            state.put("results", results.table(ended.tally().rowsWritten()));
            Optional.ofNullable(rejects)
                    .ifPresent(kept ->
                            state.put("rejects", kept.table(ended.tally().rowsRejected())));
        }
        return state;
    }

    void download(String name, Context context) throws IOException {
        Preview table = name.equals("results.csv") ? results : name.equals("rejects.csv") ? rejects : null;
        if (table == null || !isOver()) {
            throw new HttpProblem(404, "This run has no such file, or not yet.");
        }
        context.contentType("text/csv; charset=utf-8").header("Content-Disposition", "attachment; filename=" + name);
        Files.copy(table.file, context.res().getOutputStream());
    }

    /** Stops the run, and removes its files. */
    @Override
    public void close() throws IOException {
        if (started) {
            stop.request();
            report.join();
        }
        Files.delete(results.file);
        if (rejects != null) {
            Files.delete(rejects.file);
        }
    }
}
