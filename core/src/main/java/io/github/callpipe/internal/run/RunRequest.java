package io.github.callpipe.internal.run;

import io.github.callpipe.Job.Hook;
import io.github.callpipe.Wording;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.Answers;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.progress.Keys;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one run of a job is given.
 *
 * @param source null for a query, or for no input, with which the steps run once
 * @param query on the job's own connection, made after the hooks and read to its end before the first step
 * @param sinks by the setting that names each: the output, the rejects, and the rows that gave no result
 * @param answers what the database has said about the job so far
 */
public record RunRequest(
        JobSpec job,
        @Nullable Source source,
        @Nullable String query,
        Map<Setting, Sink> sinks,
        @Nullable Keys keys,
        @Nullable Files files,
        Answers answers,
        Listener listener,
        Wording wording,
        StopRequest stop,
        Places places) {
    /** @param query on the job's own connection */
    public static Places placesOf(@Nullable Source source, @Nullable String query) {
        return query != null || source instanceof QuerySource ? Places.ofQuery() : Places.of(source);
    }

    /**
     * The files that a checkpoint without a name is known by.
     *
     * @param reopen gives the same rows as the source, from their start
     * @param localFolder where the checkpoint is kept if the database can have no table for it
     */
    public record Files(String path, Supplier<Source> reopen, Path localFolder) {}

    boolean hasInput() {
        return source != null || query != null;
    }

    /** Null unless the input is a folder, or the like. */
    @Nullable
    SeveralSources folder() {
        return source instanceof SeveralSources files && files.grows() ? files : null;
    }

    /** Whether it has a checkpoint that never finishes. */
    boolean isSeries() {
        return job.policy().checkpoint() != null
                && (folder() != null || !job.oncePer().isEmpty());
    }

    boolean hasRejects() {
        return sinks.containsKey(Setting.REJECTS);
    }

    /** Those that fire in the run. */
    Map<Hook, String> hooks() {
        Map<Hook, String> texts = new HashMap<>(job.hooks());
        texts.keySet()
                .removeIf(hook -> hook == Hook.BEFORE_VALIDATE
                        || hook == Hook.AFTER_VALIDATE
                        || (!hasInput() && (hook == Hook.BEFORE_LOOP || hook == Hook.AFTER_LOOP)));
        return texts;
    }
}
