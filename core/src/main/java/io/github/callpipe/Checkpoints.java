package io.github.callpipe;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The checkpoints in the current schema of a {@link Session}. Asking about them makes no table and changes nothing. */
public interface Checkpoints {
    /** Later releases may add to these. */
    enum State {
        RUNNING,
        /** Its last run was stopped or killed, or lost its connection. */
        INTERRUPTED,
        /** Its last run failed or was refused. */
        FAILED,
        FINISHED,
        /** It never finishes, and its last run came to the end of its input. */
        OPEN
    }

    /**
     * @param rowsDone in all its runs. Rejects count too, unless it records keys, and so tries them again.
     * @param runs the last 20, of which the newest comes first
     */
    record Status(String name, State state, long rowsDone, long rowsRejected, List<PastRun> runs) {}

    /** @param end null while it runs, and if it was killed or lost its connection */
    record PastRun(Instant started, @Nullable End end) {}

    /** @param exitCode as the command has it: 0 done, 1 failed, 2 refused, 3 done with rejects, 130 stopped */
    record End(
            Instant time,
            long rowsRead,
            long rowsWritten,
            long rowsRejected,
            long rowsSkipped,
            int exitCode,
            @Nullable String error) {}

    /** The records of keys or of files that a checkpoint has. At most one of the two is above zero. */
    record Marks(long keys, long files) {}

    /** In the order of their names. */
    List<Status> all();

    /** Those whose names begin so, in the order of their names. */
    default List<Status> startingWith(String prefix) {
        return all().stream().filter(status -> status.name().startsWith(prefix)).toList();
    }

    /** @throws CallpipeException if there is none of that name */
    Status status(String name);

    /** What {@link #forgetBefore} would forget. */
    Marks doneBefore(String name, Instant time);

    /** Forgets the keys that were recorded, or the files that were last added to, before that time. Their rows could then run again. */
    void forgetBefore(String name, Instant time);

    /** Lets the next run of a checkpoint that never finishes have other steps. What is done stays done. */
    void forgetSteps(String name);

    /** Forgets all of it. The next run under that name runs every row, and replaces its outputs. */
    void forget(String name);

    /**
     * Makes all of Callpipe's tables in a schema of their own, where runs in any schema find them. What is there already stays.
     *
     * @param schema null for {@code callpipe}
     * @param roles those that are to use the tables
     */
    void createTables(@Nullable String schema, List<String> roles);

    /** The statements that {@link #createTables} would run, for someone else to run. */
    List<String> sqlToCreateTables(@Nullable String schema, List<String> roles);
}
