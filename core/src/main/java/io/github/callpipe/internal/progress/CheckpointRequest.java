package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.input.SeveralSources;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a run tells its checkpoint.
 *
 * @param folder the input, if it is one
 * @param files null unless a checkpoint without a name is to be known by them
 */
public record CheckpointRequest(
        JobSpec job,
        Worker worker,
        Map<Setting, Sink> sinks,
        @Nullable SeveralSources folder,
        @Nullable InputFiles files) {

    /** Reads the input from its start, apart from the run, and gives each row that the job chooses. */
    public interface Rereading {
        void forEachRow(Consumer<Input> reader) throws IOException;
    }

    /**
     * @param path tells these files from any others
     * @param localFolder where the checkpoint is kept if the database can have no table for it
     */
    public record InputFiles(String path, Path localFolder, Rereading rows) {}
}
