package io.github.callpipe;

import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.job.Pace;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.value.Spelling;
import io.github.callpipe.io.Sink;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * What to do with each row, and under which rules. Where rows come from and go to belongs to a {@link Run}. A job cannot be
 * changed: each method gives a new one. Its settings do what the job keys of the same names do.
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

        /** As a job file spells it. */
        public String word() {
            return Words.lower(name()).replace('_', '-');
        }
    }

    private final JobDraft draft;

    private Job(JobDraft draft) {
        this.draft = draft;
    }

    /** A row goes through all steps before the next row starts, and its work is all or nothing. */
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
        return with(next -> next.hooks = Drafts.plus(next.hooks, hook, sql));
    }

    /** Makes neighbouring rows that agree in these fields one row to the steps. An array parameter takes a value from each. */
    public Job per(String... fields) {
        return with(next -> next.per = List.of(fields));
    }

    /** Inserts the output into this table, on the job's own connection, as part of each row's work. */
    public Job outTable(String table) {
        return with(next -> next.outTable = table);
    }

    /** No routine can tell this from a commit after each row. A failure leaves every row before it committed. This is the default, unless a step is a written-out call. */
    public Job commitAuto() {
        return with(next -> next.commit = Commit.AUTO);
    }

    public Job commitEvery(long rows) {
        return with(next -> next.commit = Commit.every(rows));
    }

    public Job commitAtEnd() {
        return with(next -> next.commit = Commit.END);
    }

    /** Runs it all, gives the output, and rolls back. */
    public Job dryRun() {
        return with(next -> next.dryRun = true);
    }

    /** Fixes the calls per round trip. Otherwise batches size themselves. */
    public Job batch(int calls) {
        return with(next -> next.batch = calls);
    }

    /** Further tries after a deadlock or the like. The default is 3. */
    public Job retries(int times) {
        return with(next -> next.retries = times);
    }

    public Job timeout(Duration eachCall) {
        return with(next -> next.timeout = eachCall);
    }

    /** Ends a run with {@link Run#rejects} at the first failing row past this many. */
    public Job maxRejects(long most) {
        return with(next -> next.maxRejects = most);
    }

    /**
     * Says what an error does.
     *
     * @param code an SQLSTATE, its class, or the database's own number; the narrowest wins
     * @param action {@code reject}, {@code retry} or {@code stop}
     */
    public Job onError(String code, String action) {
        return with(next -> next.onError = Drafts.plus(next.onError, code, action));
    }

    /** Makes {@link Run#cancel} drop the connection at once. */
    public Job abortOnStop() {
        return with(next -> next.onStop = OnStop.ABORT);
    }

    /** Records progress under this name, so that the same job resumes where it stopped. Each sink must be {@link Sink.Resumable}, or be {@link Sink#isRewritten rewritten}. */
    public Job checkpoint(String name) {
        return with(next -> next.checkpoint = name);
    }

    /** Resumes an unfinished run whose checkpoint is {@link Run#checkpointByInput known by its input}. A checkpoint with a name does so anyway. */
    public Job resume() {
        return with(next -> next.resume = true);
    }

    /** Runs the rows that the checkpoint's last run rejected, as the input has them now, and then any rows that it did not reach. */
    public Job retryRejects() {
        return with(next -> next.retryRejects = true);
    }

    /** Forgets the checkpoint first. */
    public Job startOver() {
        return with(next -> next.startOver = true);
    }

    /** Uses this many connections. The output keeps the input's order. */
    public Job parallel(int connections) {
        return with(next -> next.parallel = connections);
    }

    /** With several connections, rows with one value of this field run in order on one of them. */
    public Job key(String field) {
        return with(next -> next.key = field);
    }

    /** Starts at most so many calls a second, on all connections together. A row of several steps counts once. */
    public Job rate(double callsPerSecond) {
        return with(next -> next.pace = new Pace(callsPerSecond, next.pace.pauseWhile(), next.pace.reconnect()));
    }

    /** Waits while the query gives true. It is asked before the first row, and then between transactions, at most once a second. */
    public Job pauseWhile(String query) {
        return with(next -> next.pace = new Pace(next.pace.rate(), query, next.pace.reconnect()));
    }

    /** After a lost connection, tries for so long to make a new one, runs hook after-open on it, and goes on. */
    public Job reconnect(Duration patience) {
        return with(next -> next.pace = new Pace(next.pace.rate(), next.pace.pauseWhile(), patience));
    }

    /** Has the checkpoint record these fields of each row that succeeds, instead of a position. It never finishes, and a row whose key is recorded is passed over. */
    public Job oncePer(String... fields) {
        return with(next -> next.oncePer = List.of(fields));
    }

    /** Passes over the input before this row. The first row is 1. */
    public Job fromRow(long row) {
        return with(next -> next.fromRow = row);
    }

    public Job limit(long rows) {
        return with(next -> next.limit = rows);
    }

    /** Leaves out rows by their numbers, such as {@code 7,12-40}. */
    public Job skipRows(String rows) {
        return with(next -> next.skipped = RowSet.parse(rows));
    }

    public Job errorIfEmpty() {
        return with(next -> next.errorIfEmpty = true);
    }

    /** How text in the input writes numbers and dates, as a language tag such as {@code de} or {@code en-US}. */
    public Job locale(String tag) {
        return with(next -> next.spelling = new Spelling(Spelling.locale(tag), next.spelling.dateFormat()));
    }

    /** How text in the input writes dates, as a pattern such as {@code dd/MM/yyyy}. */
    public Job dateFormat(String pattern) {
        return with(next -> next.spelling = new Spelling(next.spelling.locale(), pattern));
    }

    /**
     * Refuses settings that are out of range or do not go together, as preparing or running would. It needs no database.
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
