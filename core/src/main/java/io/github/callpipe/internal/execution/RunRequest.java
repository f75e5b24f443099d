package io.github.callpipe.internal.execution;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Wording;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.CatalogCache;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.journal.IdempotencyKeys;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Everything that one run of a job is given.
 *
 * @param source the input, or null if the input is a query or if there is no input, in which case the steps run
 *     once
 * @param query the input query, which runs on the job's own connection after the hooks, and is read completely
 *     before the first step
 * @param sinks the sinks for the output, the rejects and the rows without a result, keyed by the setting that names
 *     each sink
 * @param inputs supplies the input's files for the run's record, or is null if the caller has not named them
 * @param catalogCache the cache of what the database has reported about the job so far
 */
public record RunRequest(
        JobSpec job,
        @Nullable Source source,
        @Nullable String query,
        Map<Setting, Sink> sinks,
        @Nullable IdempotencyKeys keys,
        @Nullable ReopenableFiles files,
        @Nullable Supplier<List<Checkpoints.Input>> inputs,
        CatalogCache catalogCache,
        Listener listener,
        Wording wording,
        StopRequest stop,
        RowLocations rowLocations) {
    /**
     * Returns the row locations for the input.
     *
     * @param query the input query on the job's own connection, or null
     */
    public static RowLocations rowLocationsOf(@Nullable Source source, @Nullable String query) {
        return query != null || source instanceof QuerySource ? RowLocations.ofQuery() : RowLocations.of(source);
    }

    /**
     * The files that identify an unnamed checkpoint.
     *
     * @param reopen supplies the same rows as the source, from the start
     * @param localFolder where the checkpoint is stored if the database cannot have a table for it
     */
    public record ReopenableFiles(String path, Supplier<Source> reopen, Path localFolder) {}

    boolean hasInput() {
        return source != null || query != null;
    }

    /** Returns null unless the input is a folder or another set of files that can grow. */
    @Nullable
    MultiFileSource folder() {
        return source instanceof MultiFileSource files && files.canGrow() ? files : null;
    }

    /** Returns whether the run has a checkpoint that never finishes. */
    boolean isSeries() {
        return job.policy().checkpoint() != null
                && (folder() != null || !job.oncePer().isEmpty());
    }

    /**
     * Returns whether the run has a named checkpoint, or reads files. Files have a checkpoint unless the user does
     * without one, and that choice must not change the output.
     */
    boolean hasOrDeclinesCheckpoint() {
        return job.policy().checkpoint() != null
                || files != null
                || ((source instanceof FileBackedSource || source instanceof MultiFileSource) && !source.isPipe());
    }

    boolean hasRejects() {
        return sinks.containsKey(Setting.REJECTS);
    }

    /** Returns the hooks that this run executes. */
    Map<Hook, String> hooks() {
        Map<Hook, String> texts = new HashMap<>(job.hooks());
        texts.keySet()
                .removeIf(hook -> hook == Hook.BEFORE_VALIDATE
                        || hook == Hook.AFTER_VALIDATE
                        || (!hasInput() && (hook == Hook.BEFORE_LOOP || hook == Hook.AFTER_LOOP)));
        return texts;
    }
}
