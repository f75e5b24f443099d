package io.github.callpipe.internal.journal;

import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.input.MultiFileSource;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The information about a run that its checkpoint needs.
 *
 * @param folder the input, if it is a folder
 * @param files the input files that identify an unnamed checkpoint, and otherwise null
 */
public record CheckpointRequest(
        JobSpec job,
        RunWorker worker,
        Map<Setting, Sink> sinks,
        @Nullable MultiFileSource folder,
        @Nullable RereadableInput files) {

    /** Reads the input again from the start, independently of the run, and passes on each row that the job selects. */
    public interface InputRereader {
        void forEachRow(Consumer<WorkRow> reader) throws IOException;
    }

    /**
     * The input files of a run with an unnamed checkpoint.
     *
     * @param path distinguishes these files from any others
     * @param localFolder where the checkpoint is stored if the database cannot have a table for it
     */
    public record RereadableInput(String path, Path localFolder, InputRereader rows) {}
}
