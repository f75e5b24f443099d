package io.github.callpipe;

import io.github.callpipe.internal.job.CommitInterval;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.MaxRejects;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.job.ThrottleSettings;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import io.github.callpipe.io.Sink;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Defines what to do with each row, and under which rules. The input and the outputs belong to a {@link Run}. A job is
 * immutable: each setting returns a new job. Each setting does the same as the job-file key of that name.
 */
public final class Job {
    /** The moments at which a job can run SQL of its own. */
    public enum Hook {
        AFTER_OPEN,
        BEFORE_VALIDATE,
        AFTER_VALIDATE,
        BEFORE_LOOP,
        AFTER_LOOP,
        BEFORE_ITERATION,
        AFTER_ITERATION,
        BEFORE_COMMIT,
        AFTER_COMMIT;

        /** Returns the hook's name as it is spelled in a job file. */
        public String word() {
            return Words.lower(name()).replace('_', '-');
        }
    }

    private final JobDraft draft;

    private Job(JobDraft draft) {
        this.draft = draft;
    }

    /**
     * Creates a job from its steps. A row goes through all steps before the next row starts, and each row's work is
     * atomic.
     */
    public static Job of(Step... steps) {
        return of(List.of(steps));
    }

    public static Job of(List<? extends Step> steps) {
        return new Job(new JobDraft(List.copyOf(steps)));
    }

    private Job with(Consumer<JobDraft> change) {
        JobDraft next = draft.copy();
        change.accept(next);
        return new Job(next);
    }

    public Job hook(Hook hook, String sql) {
        return with(next -> next.hooks = CopyOnWriteDraft.plus(next.hooks, hook, sql));
    }

    /**
     * Groups consecutive rows that have the same values in these fields, so that the steps see each group as one row.
     * An array parameter receives one value from each row of the group.
     */
    public Job per(String... fields) {
        return with(next -> next.per = List.of(fields));
    }

    /** Inserts the output into this table, on the job's own connection, as part of each row's work. */
    public Job outTable(String table) {
        return with(next -> next.outTable = table);
    }

    /**
     * Commits in a way that no routine can distinguish from a commit after each row. After a failure, all earlier rows
     * are committed. This is the default, unless a step is a call written out as SQL.
     */
    public Job commitAuto() {
        return with(next -> next.commit = CommitInterval.AUTO);
    }

    public Job commitEvery(long rows) {
        return with(next -> next.commit = CommitInterval.every(rows));
    }

    public Job commitAtEnd() {
        return with(next -> next.commit = CommitInterval.END);
    }

    /** Runs the whole job, writes the output, and rolls back. */
    public Job dryRun() {
        return with(next -> next.dryRun = true);
    }

    /** Sets a fixed number of calls per round trip. Otherwise the batch size adapts automatically. */
    public Job batch(int calls) {
        return with(next -> next.batch = calls);
    }

    /** Sets the number of retries after a deadlock or a similar error. The default is 3. */
    public Job retries(int times) {
        return with(next -> next.retries = times);
    }

    public Job timeout(Duration eachCall) {
        return with(next -> next.timeout = eachCall);
    }

    /** Limits the number of rows sent to {@link Run#rejects}. The first failed row beyond the limit ends the run. */
    public Job maxRejects(long most) {
        return with(next -> next.maxRejects = new MaxRejects(BigDecimal.valueOf(most), false));
    }

    /**
     * Works like {@link #maxRejects}, with a percentage of the rows that the job takes from its input. The input must be
     * countable in advance, as a file, a query or a collection is.
     */
    public Job maxRejectsPercent(BigDecimal percent) {
        return with(next -> next.maxRejects = new MaxRejects(percent, true));
    }

    /** Adds up these input fields exactly, as control totals for {@link Account#sums}. */
    public Job sum(String... fields) {
        return with(next ->
                next.sums = Stream.concat(next.sums.stream(), Stream.of(fields)).toList());
    }

    /**
     * Sets what happens when a call fails with a given error.
     *
     * @param code an SQLSTATE, an SQLSTATE class, or a vendor error code; the most specific match wins
     * @param action {@code reject}, {@code retry} or {@code stop}
     */
    public Job onError(String code, String action) {
        return with(next -> next.onError = CopyOnWriteDraft.plus(next.onError, code, action));
    }

    /** Makes {@link Run#cancel} drop the connection at once. */
    public Job abortOnStop() {
        return with(next -> next.onStop = OnStop.ABORT);
    }

    /** Records progress under this name, so that the same job resumes where it stopped. Each sink must be {@link Sink.Resumable}, or be {@link Sink#isRewritten rewritten}. */
    public Job checkpoint(String name) {
        return with(next -> next.checkpoint = name);
    }

    /**
     * Resumes an unfinished run whose checkpoint is {@link Run#checkpointByInput identified by its input}. A named
     * checkpoint resumes without this setting.
     */
    public Job resume() {
        return with(next -> next.resume = true);
    }

    /**
     * Runs the rows that the checkpoint's last run rejected, with the values that the input has now, and then any rows
     * that the last run did not reach.
     */
    public Job retryRejects() {
        return with(next -> next.retryRejects = true);
    }

    /** Forgets the checkpoint before the run starts. */
    public Job startOver() {
        return with(next -> next.startOver = true);
    }

    /** Uses this many connections. The output keeps the input's order. */
    public Job parallel(int connections) {
        return with(next -> next.parallel = connections);
    }

    /**
     * Makes rows that have the same value in this field run in order on the same connection, when the job uses several
     * connections.
     */
    public Job key(String field) {
        return with(next -> next.key = field);
    }

    /**
     * Limits the number of calls started per second, across all connections. A row with several steps counts as one
     * call.
     */
    public Job rate(double callsPerSecond) {
        return with(next ->
                next.pace = new ThrottleSettings(callsPerSecond, next.pace.pauseWhile(), next.pace.reconnectTimeout()));
    }

    /**
     * Pauses the run while the query returns true. The query runs before the first row, and then between transactions,
     * at most once a second.
     */
    public Job pauseWhile(String query) {
        return with(next -> next.pace = new ThrottleSettings(next.pace.rate(), query, next.pace.reconnectTimeout()));
    }

    /**
     * Sets how long to try to reconnect after the connection is lost. The run then executes the after-open hook on the
     * new connection, and resumes.
     */
    public Job reconnect(Duration patience) {
        return with(next -> next.pace = new ThrottleSettings(next.pace.rate(), next.pace.pauseWhile(), patience));
    }

    /**
     * Makes the checkpoint record these fields as the key of each successful row, instead of a position. Such a
     * checkpoint never finishes, and a row whose key is already recorded is skipped.
     */
    public Job oncePer(String... fields) {
        return with(next -> next.oncePer = List.of(fields));
    }

    /** Skips the input before this row. The first row is 1. */
    public Job fromRow(long row) {
        return with(next -> next.fromRow = row);
    }

    public Job limit(long rows) {
        return with(next -> next.limit = rows);
    }

    /** Skips the rows with these numbers, such as {@code 7,12-40}. */
    public Job skipRows(String rows) {
        return with(next -> next.skipped = RowNumberSet.parse(rows));
    }

    public Job errorIfEmpty() {
        return with(next -> next.errorIfEmpty = true);
    }

    /**
     * Sets the locale of numbers and dates in the input's text, as a language tag such as {@code de} or {@code en-US}.
     */
    public Job locale(String tag) {
        return with(next ->
                next.spelling = new InputValueFormat(InputValueFormat.parseLocale(tag), next.spelling.dateFormat()));
    }

    /** Sets the format of dates in the input's text, as a pattern such as {@code dd/MM/yyyy}. */
    public Job dateFormat(String pattern) {
        return with(next -> next.spelling = new InputValueFormat(next.spelling.locale(), pattern));
    }

    /**
     * Refuses settings that are out of range or incompatible, as preparing or running the job would. This needs no
     * database.
     *
     * @return this job
     */
    public Job validate() {
        draft.spec();
        return this;
    }

    JobSpec spec() {
        return draft.spec();
    }
}
