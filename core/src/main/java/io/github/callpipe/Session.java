package io.github.callpipe;

import io.github.callpipe.catalog.Catalog;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.connection.Watchdog;
import io.github.callpipe.internal.dialect.Answers;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.engine.Hooks;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.program.InputNeeds;
import io.github.callpipe.internal.program.Programs;
import io.github.callpipe.internal.progress.StoredCheckpoints;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.StepFailure;
import io.github.callpipe.internal.run.ArgumentSource;
import io.github.callpipe.internal.run.Checker;
import io.github.callpipe.internal.run.LiveCatalog;
import io.github.callpipe.internal.run.QuerySource;
import io.github.callpipe.internal.run.TableSink;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.internal.value.Spelling;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One connection, made ready for jobs. It serves one thread at a time. Closing it leaves the connection as it was found. */
public final class Session implements AutoCloseable {
    private final Callpipe callpipe;
    private final JobConnection connection;
    private final Listener listener;

    Session(Callpipe callpipe, JobConnection connection, Listener listener) {
        this.callpipe = callpipe;
        this.connection = connection;
        this.listener = listener;
    }

    JobConnection connection() {
        return connection;
    }

    public Catalog catalog() {
        return new LiveCatalog(connection);
    }

    public Checkpoints checkpoints() {
        return new StoredCheckpoints(connection);
    }

    /** As the driver calls the database. */
    public String productName() {
        return connection.ask(
                "read the database's name",
                () -> connection.link().connection().getMetaData().getDatabaseProductName());
    }

    /** How this connection reads SQL now. */
    public SqlSyntax syntax() {
        return new SqlSyntax(connection.ask(
                "read the connection's settings", () -> connection.scripts().syntax()));
    }

    /** As {@link Callpipe#prepare}. Its runs use this session only if {@link Run#on} says so. */
    public PreparedJob prepare(Job job) {
        return prepare(job.spec(), new Answers());
    }

    /**
     * As {@link #prepare}, for a job that is kept while its routines may be replaced. Each of its runs checks that they are as
     * they were, and is otherwise refused with {@link CallpipeException.Code#ROUTINE_CHANGED}. On PostgreSQL that takes no
     * round trip of its own.
     */
    public PreparedJob prepareChecked(Job job) {
        return prepare(job.spec(), new Answers(true));
    }

    PreparedJob prepare(JobSpec job, Answers answers) {
        // These hooks may make routines, or change what their names mean, so then the first run asks.
        if (!job.hooks().containsKey(Job.Hook.AFTER_OPEN) && !job.hooks().containsKey(Job.Hook.BEFORE_LOOP)) {
            aside(
                    "prepare the job",
                    () -> connection
                            .transaction()
                            .sparing(() -> connection.link().remembering(answers, () -> {
                                Programs.lookAhead(job, context(job.spelling()));
                                return true;
                            })));
        }
        return new PreparedJob(callpipe, job, answers);
    }

    /**
     * The fields that the job would give for this input. It refuses as a run would, and runs nothing, not even a hook.
     *
     * @return empty if only a call can tell
     */
    public Optional<List<Field>> outputFields(Job job, List<Field> input) {
        OutputFields output = aside("read the catalog", () -> Checker.shape(job.spec(), connection, input));
        return output.isSettled() ? Optional.of(output.fields()) : Optional.empty();
    }

    /**
     * What the job's calls would be given for this input: a row for each row or group, and a field for each parameter that
     * needs no earlier step's result. It refuses as {@link #outputFields} does, and calls nothing. A row that would fail for
     * its values has a fault, which begins with its number. The source reads the input as it is read, also after this session is closed.
     *
     * @param wording for the advice in those faults
     */
    public Source.Derived arguments(Job job, Source input, Wording wording) {
        JobSpec spec = job.spec();
        PlanContext context =
                new PlanContext(connection, Notes.NONE, true, spec.spelling().in(Places.of(input)));
        return aside("read the catalog", () -> new ArgumentSource(spec, input, context, wording));
    }

    /**
     * A field that a job takes from its input.
     *
     * @param label the name of what it is for, such as an attribute with its parameter; or the field's own
     * @param type text for a field of SQL
     * @param fallback the default that applies without the field, or null
     * @param mayBeAbsent whether the job runs without it
     */
    public record NeededField(
            String name, String label, Type type, @Nullable String fallback, boolean mayBeAbsent) {}

    /** The fields that the job's steps take, and no earlier step gives. It runs nothing, and refuses a job whose routine has overloads. */
    public List<NeededField> neededFields(Job job) {
        PlanContext context =
                new PlanContext(connection, Notes.NONE, true, job.spec().spelling());
        return aside("read the catalog", () -> InputNeeds.of(job.spec(), context)).stream()
                .map(need ->
                        new NeededField(need.name(), need.label(), need.type(), need.fallback(), need.mayBeAbsent()))
                .toList();
    }

    /** @param user who will run the jobs that are checked; null for the connection's own */
    public Check check(@Nullable String user) {
        return new Check(new Checker(connection, user, listener::note));
    }

    /** Runs SQL as that hook of a job would, and commits. A run fires its job's hooks by itself. */
    public void runHook(Job.Hook hook, String sql) {
        try (Watchdog watchdog = connection.watchdog(new StopRequest(), OnStop.CANCEL)) {
            aside("run hook " + hook.word(), () -> {
                new Hooks(Map.of(hook, sql), context(Spelling.UNSAID), new Answers(), watchdog, listener)
                        .runAndCommit(hook);
                return true;
            });
        } catch (StepFailure e) {
            throw Problem.failed(
                    Text.of("A hook failed: ", e.failure().explain()),
                    e.failure().exception());
        }
    }

    /** The rows of a query, or of a call that gives rows, for a job on another connection. They are read to their end here. */
    public Source query(String sql) {
        return QuerySource.of(sql, connection, listener);
    }

    /**
     * A table for the output of a job on another connection. Its rows are inserted before the job's commit, and committed
     * right after it.
     */
    public Sink table(String name, Job job) {
        return aside("look at " + name, () -> new TableSink(name, connection, job.spec(), listener::note));
    }

    /**
     * Until {@link #reset}, the catalog and the calls of jobs see only these routines. A pattern may have {@code *} and
     * {@code ?}; one without a dot is about the connection's own schemas. No pattern at all means all routines of those.
     */
    public void exposeOnly(List<String> patterns) {
        connection.exposeOnly(patterns);
    }

    /** From now on the database refuses writes, where it can. Closing the session does not take that back. */
    public void readOnly() {
        aside("make the connection read-only", () -> {
            connection.makeReadOnly();
            return true;
        });
    }

    /** Asks the server, and waits two seconds at most. */
    public boolean isAlive() {
        return connection.answers();
    }

    /**
     * Makes the connection to a {@link Database} as good as new, for another user.
     *
     * @return false if that cannot be done, so that the session is to be closed
     */
    public boolean reset() {
        return connection.reset();
    }

    @Override
    public void close() {
        connection.close();
    }

    private PlanContext context(Spelling spelling) {
        return new PlanContext(connection, listener::note, !connection.isCallers(), spelling);
    }

    private <T> T aside(String doing, Link.Exchange<T> work) {
        try {
            return connection.ask(doing, work);
        } finally {
            connection.tidy();
        }
    }
}
