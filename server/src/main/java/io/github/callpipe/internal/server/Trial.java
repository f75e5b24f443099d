package io.github.callpipe.internal.server;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Message;
import io.github.callpipe.Run;
import io.github.callpipe.Summary;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Secrets;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Source;
import io.javalin.http.Context;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A run that the workbench started. It goes on beside the requests that ask after it. */
final class Trial implements Listener, AutoCloseable {
    private static final int MESSAGES = 100;

    private record Ending(Summary summary, @Nullable CallpipeException error) {
        Ending(CallpipeException error) {
            this(error.summary(), error);
        }
    }

    private final Preview results;
    private final @Nullable Preview rejects;
    private final Run run;
    private boolean stopping;
    private final List<String> messages = new ArrayList<>();
    private final CompletableFuture<Ending> report = new CompletableFuture<>();
    private volatile long rows;
    private volatile double share = -1;
    private volatile boolean started;

    Trial(Run run, boolean spreadsheetSafe, boolean keepsRejects) throws IOException {
        this.run = run;
        this.results = new Preview(spreadsheetSafe);
        this.rejects = keepsRejects ? new Preview(spreadsheetSafe) : null;
    }

    /** @param input opens the rows, given what takes its notes; null for one call */
    void start(Site site, @Nullable Function<Notes, Source> input) {
        started = true;
        new Thread(() -> execute(site, input), "callpipe-workbench").start();
    }

    private void execute(Site site, @Nullable Function<Notes, Source> input) {
        try (Source source = input == null ? null : input.apply(this::note)) {
            Optional.ofNullable(source).ifPresent(run::from);
            Optional.ofNullable(rejects).ifPresent(run::rejects);
            run.to(results).listener(this).wording(HttpWording.PAGE);
            report.complete(new Ending(site.exposed(session -> run.on(session).execute()), null));
        } catch (CallpipeException e) {
            report.complete(new Ending(e));
        } catch (IOException | RuntimeException e) {
            report.complete(new Ending(Problem.failed(Words.cause(e), e)));
        } finally {
            report.complete(new Ending(Problem.failed("The server could not go on.", null)));
        }
    }

    @Override
    public synchronized void note(Message note) {
        if (messages.size() < MESSAGES) {
            messages.add(note.in(HttpWording.PAGE));
        }
    }

    @Override
    public void notice(long row, String text) {
        note(Message.of(row == 0 ? text : "row " + row + ": " + text));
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
    synchronized Map<String, Object> stop() {
        if (stopping) {
            run.abort();
        } else {
            run.cancel();
        }
        stopping = true;
        return state();
    }

    synchronized Map<String, Object> state() {
        Map<String, Object> state = new HashMap<>(
                Map.of("state", "running", "rows", rows, "share", share, "messages", List.copyOf(messages)));
        if (isOver()) {
            Ending ended = report.join();
            CallpipeException error = ended.error();
            state.put("state", error == null ? "done" : error.isStopped() ? "stopped" : "failed");
            state.put(
                    "message",
                    error == null
                            ? ended.summary().toString()
                            : Secrets.hide(error.message().in(HttpWording.PAGE)));
            state.put("results", results.table(ended.summary().rowsWritten()));
            Optional.ofNullable(rejects)
                    .ifPresent(kept ->
                            state.put("rejects", kept.table(ended.summary().rowsRejected())));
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
            stop();
            report.join();
        }
        Files.delete(results.file);
        if (rejects != null) {
            Files.delete(rejects.file);
        }
    }
}
