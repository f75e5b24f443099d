package io.github.callpipe;

import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.CatalogCache;
import io.github.callpipe.internal.execution.RunLifecycle;
import io.github.callpipe.internal.execution.RunReport;
import io.github.callpipe.internal.execution.RunRequest;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.journal.IdempotencyKeys;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run of a job, with its input and its outputs. Each setting modifies this object, and the run can be executed only
 * once. Only {@link #cancel} and {@link #abort} may be called from another thread.
 */
public final class Run {
    private final Callpipe callpipe;
    private final JobSpec job;
    private final CatalogCache catalogCache;
    private final StopRequest stop = new StopRequest();
    private final Map<Setting, Sink> sinks =
            new TreeMap<>(Comparator.comparing(List.of(Setting.OUT, Setting.REJECTS, Setting.NO_RESULT_OUT)::indexOf));
    private @Nullable Source source;
    private @Nullable String query;
    private @Nullable IdempotencyKeys keys;
    private RunRequest.@Nullable ReopenableFiles reopenableFiles;
    private @Nullable Supplier<List<Checkpoints.Input>> inputs;
    private @Nullable Session session;
    private Listener listener;
    private Wording wording = Wording.java();
    private boolean begun;

    Run(Callpipe callpipe, JobSpec job, CatalogCache catalogCache, Listener listener) {
        this.callpipe = callpipe;
        this.job = job;
        this.catalogCache = catalogCache;
        this.listener = listener;
    }

    /** Sets the input. If a run has no input, the steps run once. */
    public Run from(Source input) {
        source = input;
        query = null;
        return this;
    }

    /**
     * Reads the input from a query, or from a call that returns rows, on the job's own connection. The query sees what
     * the hooks created, but not what the steps write.
     */
    public Run fromQuery(String sql) {
        source = null;
        query = sql;
        return this;
    }

    /**
     * Adds an automatic checkpoint if the run may write and its job names no checkpoint. The checkpoint is identified
     * by the job's steps, this path and the selection of rows. It is removed when the run ends without rejects, or has
     * written nothing. Until then, the same job is refused unless it has {@link Job#resume}, {@link Job#retryRejects}
     * or {@link Job#startOver}.
     *
     * @param path distinguishes this input from any other
     * @param reopen reads the input's rows again, so that they can be compared with the rows of the last run
     * @param localFolder where the checkpoint is stored if the database cannot have a table for it
     */
    public Run checkpointByInput(String path, Supplier<Source> reopen, Path localFolder) {
        reopenableFiles = new RunRequest.ReopenableFiles(path, reopen, localFolder);
        return this;
    }

    /**
     * Names the input's files for the run's record, which then also has the database user.
     *
     * @param files is called only if a checkpoint or {@link Summary#runs} needs the files, but then maybe several times
     */
    public Run recordInputs(Supplier<List<Checkpoints.Input>> files) {
        inputs = files;
        return this;
    }

    /** Sets the sink for the output. If a run has no such sink, its output is discarded. */
    public Run to(Sink output) {
        sinks.put(Setting.OUT, output);
        return this;
    }

    /** Sends failed rows to the sink, with the {@code error_…} fields added, so that the run can continue. */
    public Run rejects(Sink sink) {
        sinks.put(Setting.REJECTS, sink);
        return this;
    }

    /** Sends the input row of each call that returned nothing to the sink. */
    public Run noResult(Sink sink) {
        sinks.put(Setting.NO_RESULT_OUT, sink);
        return this;
    }

    public Run listener(Listener newListener) {
        listener = newListener;
        return this;
    }

    /** Sets the wording of the advice in the error messages of rejected rows. */
    public Run wording(Wording newWording) {
        wording = newWording;
        return this;
    }

    /** Uses the session's connection, and leaves it open. */
    public Run on(Session open) {
        session = open;
        return this;
    }

    /**
     * Records each row's key together with its work, and skips rows whose key is already recorded under this name. A
     * duplicate within the input is skipped too. A rejected row's key is not recorded.
     */
    public Run oncePer(String name, String keyField) {
        return oncePer(name, List.of(keyField));
    }

    /**
     * Works like {@link #oncePer(String, String)}, for a key that consists of several fields. The order of the fields
     * matters.
     */
    public Run oncePer(String name, List<String> keyFields) {
        return withKeys(new IdempotencyKeys.PerRowKeys(name, List.copyOf(keyFields)));
    }

    /**
     * Records the key together with the work and the output, for 24 hours. A later run with the same key runs nothing,
     * and its sink receives the first run's output. The job must commit at the end, and a sink must be
     * {@link Sink.Replayable}.
     *
     * @param request text that differs if the key is reused for different work, such as a checksum of the input
     */
    public Run idempotencyKey(String key, String request) {
        return withKeys(new IdempotencyKeys.PerRequestKey(key, request));
    }

    private Run withKeys(IdempotencyKeys wanted) {
        JobErrors.require(
                keys == null || keys.getClass() == wanted.getClass(),
                "A run takes either ",
                Setting.ONCE_PER,
                " or ",
                Setting.IDEMPOTENCY_KEY,
                ", not both.");
        keys = wanted;
        return this;
    }

    /**
     * Executes the run, and waits for it to end.
     *
     * @throws CallpipeException if the run was refused, failed or was stopped
     */
    public Summary execute() {
        return connect().get();
    }

    /**
     * Executes the run, and collects the output, converted as {@link Sink#of(Class, Consumer)} converts it. If the run
     * fails, the collected output is lost; use a sink or a stream to keep it.
     */
    public <T> List<T> list(Class<T> type) {
        List<T> output = new ArrayList<>();
        to(Sink.of(type, output::add)).execute();
        return output;
    }

    /**
     * Executes the run as the stream is read. Each batch is committed when its first row is requested, and a failure is
     * thrown after the last committed row. Close the stream to stop the run; any unread rows of the last batch are
     * still committed.
     */
    public <T> Stream<T> stream(Class<T> type) {
        return new RowStream<>(this, type).stream();
    }

    /** Stops the run: cancels its statement, waits for the statement to end, and rolls back the uncommitted work. */
    public void cancel() {
        stop.request();
    }

    /** Stops the run by dropping its connection. */
    public void abort() {
        stop.force();
    }

    /**
     * Acquires the connection on the current thread, because a framework's transaction is bound to that thread. The
     * returned supplier executes the run, and may be called on another thread.
     */
    Supplier<Summary> connect() {
        if (begun) {
            throw new IllegalStateException("A run can be executed only once.");
        }
        begun = true;
        Session given = session;
        Session used = given != null ? given : callpipe.open(catalogCache, listener);
        RunRequest request = new RunRequest(
                job,
                source,
                query,
                sinks,
                keys,
                reopenableFiles,
                inputs,
                catalogCache,
                new LoggingListener(listener),
                wording,
                stop,
                RunRequest.rowLocationsOf(source, query));
        return () -> {
            try {
                return summaryOrThrow(RunLifecycle.execute(request, used.connection()));
            } finally {
                if (given == null) {
                    used.close();
                }
            }
        };
    }

    private static Summary summaryOrThrow(RunReport runReport) {
        Summary summary = new Summary(runReport.totals());
        LoggingListener.LOG.log(System.Logger.Level.DEBUG, summary::toString);
        RunReport.RunFailure runFailure = runReport.failure();
        if (runFailure != null) {
            throw new CallpipeException(runFailure, summary);
        }
        return summary;
    }
}
