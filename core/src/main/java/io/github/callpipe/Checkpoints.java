package io.github.callpipe;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The checkpoints in the current schema of a {@link Session}. Querying them creates no table and changes nothing. */
public interface Checkpoints {
    /** The state of a checkpoint. Later releases may add constants. */
    enum State {
        RUNNING,
        /** The checkpoint's last run was stopped or killed, or lost its connection. */
        INTERRUPTED,
        /** The checkpoint's last run failed or was refused. */
        FAILED,
        FINISHED,
        /** The checkpoint is of a kind that never finishes, and its last run reached the end of its input. */
        OPEN
    }

    /**
     * The state and history of one checkpoint.
     *
     * @param rowsDone the number of rows done in all its runs. Rejected rows count too, unless the checkpoint
     *     records keys and therefore retries them.
     * @param runs the last 20 runs, newest first
     * @param account the account as the last run has recorded it, or null if no run has
     */
    record Status(
            String name,
            State state,
            long rowsDone,
            long rowsRejected,
            List<PastRun> runs,
            @Nullable Account account) {}

    /**
     * One run of a checkpoint.
     *
     * @param number counts the checkpoint's runs from 1
     * @param end how the run ended, or null if it is still running, was killed or lost its connection
     * @param origin null if the run was refused before it could record this, or is from an earlier release
     */
    record PastRun(
            long number,
            Instant started,
            @Nullable End end,
            @Nullable Origin origin) {}

    /** How a run relates to the run before it. */
    enum Purpose {
        START,
        RESUME,
        RETRY_REJECTS
    }

    /**
     * Who made a run, from what and why.
     *
     * @param firstRun the number of the run that started the job which this run belongs to
     * @param user the database user, or null if the driver does not tell
     */
    record Origin(Purpose purpose, long firstRun, @Nullable String user, List<Input> inputs) {}

    /**
     * A file or another input of a run.
     *
     * @param sha256 the checksum of the file's bytes in hexadecimal, or null if the input is not a file
     */
    record Input(String name, @Nullable String sha256) {}

    /**
     * The outcome of a run that ended.
     *
     * @param exitCode the command's exit code: 0 done, 1 failed, 2 refused, 3 done with rejects, 130 stopped
     */
    record End(
            Instant time,
            long rowsRead,
            long rowsWritten,
            long rowsRejected,
            long rowsSkipped,
            int exitCode,
            @Nullable String error) {}

    /** The numbers of keys and of files that a checkpoint has recorded. At most one of the two is above zero. */
    record Marks(long keys, long files) {}

    /** Returns all checkpoints, sorted by name. */
    List<Status> all();

    /** Returns the checkpoints whose names start with the prefix, sorted by name. */
    default List<Status> startingWith(String prefix) {
        return all().stream().filter(status -> status.name().startsWith(prefix)).toList();
    }

    /**
     * Returns the checkpoint with this name.
     *
     * @throws CallpipeException if there is no such checkpoint
     */
    Status status(String name);

    /** Counts the keys or files that {@link #forgetBefore} would forget. */
    Marks doneBefore(String name, Instant time);

    /**
     * Forgets the keys that were recorded, or the files that were last appended to, before the given time. Their rows
     * can then run again.
     */
    void forgetBefore(String name, Instant time);

    /**
     * Allows the next run of a checkpoint that never finishes to have different steps. Rows that are done stay done.
     */
    void forgetSteps(String name);

    /** Forgets the whole checkpoint. The next run under that name runs every row, and replaces its outputs. */
    void forget(String name);

    /**
     * Creates all of Callpipe's tables in a dedicated schema, where runs in any schema find them. Objects that already
     * exist are kept.
     *
     * @param schema the schema's name, or null for {@code callpipe}
     * @param roles the roles that will use the tables
     */
    void createTables(@Nullable String schema, List<String> roles);

    /** Returns the statements that {@link #createTables} would run, so that someone else can run them. */
    List<String> sqlToCreateTables(@Nullable String schema, List<String> roles);
}
