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

/**
 * One connection that is set up for jobs. A session serves one thread at a time. Closing the session restores the
 * connection's original state.
 */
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

    /** Returns the database's product name, as the driver reports it. */
    public String productName() {
        return connection.ask(
                "read the database's name",
                () -> connection.link().connection().getMetaData().getDatabaseProductName());
    }

    /** Returns the lexical rules that currently apply to SQL on this connection. */
    public SqlSyntax syntax() {
        return new SqlSyntax(connection.ask(
                "read the connection's settings", () -> connection.scripts().syntax()));
    }

    /**
     * Works like {@link Callpipe#prepare}. The prepared job's runs use this session only if it is passed to
     * {@link Run#on}.
     */
    public PreparedJob prepare(Job job) {
        return prepare(job.spec(), new Answers());
    }

    /**
     * Works like {@link #prepare}, for a long-lived job whose routines may be replaced. Each run checks that the
     * routines are unchanged, and is otherwise refused with {@link CallpipeException.Code#ROUTINE_CHANGED}. On
     * PostgreSQL the check needs no extra round trip.
     */
    public PreparedJob prepareChecked(Job job) {
        return prepare(job.spec(), new Answers(true));
    }

    PreparedJob prepare(JobSpec job, Answers answers) {
        // These hooks may create routines, or change what their names resolve to, so a job that has them reads the
        // catalog in its first run instead.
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
     * Returns the output fields that the job would have for this input. This method refuses the job as a run would, but
     * runs nothing, not even a hook.
     *
     * @return empty if the fields can be found only by making a call
     */
    public Optional<List<Field>> outputFields(Job job, List<Field> input) {
        OutputFields output = aside("read the catalog", () -> Checker.shape(job.spec(), connection, input));
        return output.isSettled() ? Optional.of(output.fields()) : Optional.empty();
    }

    /**
     * Returns the arguments that the job's calls would receive for this input: one row for each input row or group, and
     * one field for each parameter that does not depend on an earlier step's result. This method refuses the job as
     * {@link #outputFields} does, and calls no routine. A row that would fail because of its values has a fault, which
     * begins with the row's number. The returned source reads the input lazily, and still works after this session is
     * closed.
     *
     * @param wording the wording of the advice in those faults
     */
    public Source.Derived arguments(Job job, Source input, Wording wording) {
        JobSpec spec = job.spec();
        PlanContext context =
                new PlanContext(connection, Notes.NONE, true, spec.spelling().in(Places.of(input)));
        return aside("read the catalog", () -> new ArgumentSource(spec, input, context, wording));
    }

    /**
     * A field that a job reads from its input.
     *
     * @param label the name of what the field supplies, such as an attribute together with its parameter, or else
     *     the field's own name
     * @param type the field's type, which is text for a field that is used in SQL
     * @param fallback the default that applies if the field is absent, or null
     * @param mayBeAbsent whether the job can run without the field
     */
    public record NeededField(
            String name, String label, Type type, @Nullable String fallback, boolean mayBeAbsent) {}

    /**
     * Returns the fields that the job's steps need and that no earlier step provides. This method runs nothing, and
     * refuses a job whose routine has overloads.
     */
    public List<NeededField> neededFields(Job job) {
        PlanContext context =
                new PlanContext(connection, Notes.NONE, true, job.spec().spelling());
        return aside("read the catalog", () -> InputNeeds.of(job.spec(), context)).stream()
                .map(need ->
                        new NeededField(need.name(), need.label(), need.type(), need.fallback(), need.mayBeAbsent()))
                .toList();
    }

    /**
     * Starts a check on this connection.
     *
     * @param user the user who will run the checked jobs, or null for the connection's own user
     */
    public Check check(@Nullable String user) {
        return new Check(new Checker(connection, user, listener::note));
    }

    /** Runs SQL as the given hook of a job would, and commits. A run fires its own job's hooks automatically. */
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

    /**
     * Returns the rows of a query, or of a call that returns rows, as the input for a job on another connection. This
     * method reads all the rows before it returns.
     */
    public Source query(String sql) {
        return QuerySource.of(sql, connection, listener);
    }

    /**
     * Returns a sink that writes the output of a job on another connection to a table. The rows are inserted before the
     * job commits, and are committed immediately afterwards.
     */
    public Sink table(String name, Job job) {
        return aside("look at " + name, () -> new TableSink(name, connection, job.spec(), listener::note));
    }

    /**
     * Restricts the catalog and the calls of jobs to the matching routines, until {@link #reset} is called. A pattern
     * may contain {@code *} and {@code ?}. A pattern without a dot applies to the connection's own schemas, and an
     * empty list exposes all routines in those schemas.
     */
    public void exposeOnly(List<String> patterns) {
        connection.exposeOnly(patterns);
    }

    /**
     * Makes the database refuse writes from now on, if the database supports that. Closing the session does not reverse
     * this.
     */
    public void readOnly() {
        aside("make the connection read-only", () -> {
            connection.makeReadOnly();
            return true;
        });
    }

    /** Returns whether the server responds within two seconds. */
    public boolean isAlive() {
        return connection.answers();
    }

    /**
     * Resets a connection to a {@link Database} to its initial state, so that another user can have it.
     *
     * @return false if the connection cannot be reset, in which case the session must be closed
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
