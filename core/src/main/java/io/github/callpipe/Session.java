package io.github.callpipe;

import io.github.callpipe.catalog.Catalog;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.connection.Watchdog;
import io.github.callpipe.internal.dialect.CatalogCache;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.engine.HookRunner;
import io.github.callpipe.internal.execution.ArgumentSource;
import io.github.callpipe.internal.execution.JobChecker;
import io.github.callpipe.internal.execution.LiveCatalog;
import io.github.callpipe.internal.execution.QuerySource;
import io.github.callpipe.internal.execution.TableSink;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.journal.StoredCheckpoints;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.plan.RequiredFieldFinder;
import io.github.callpipe.internal.plan.RowProgramPlanner;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.StepFailure;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.value.convert.InputValueFormat;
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
        return connection.runOrFail(
                "read the database's name",
                () -> connection.link().connection().getMetaData().getDatabaseProductName());
    }

    /** Returns the lexical rules that currently apply to SQL on this connection. */
    public SqlSyntax syntax() {
        return new SqlSyntax(connection.runOrFail(
                "read the connection's settings", () -> connection.scripts().syntax()));
    }

    /**
     * Works like {@link Callpipe#prepare}. The prepared job's runs use this session only if it is passed to
     * {@link Run#on}.
     */
    public PreparedJob prepare(Job job) {
        return prepare(job.spec(), new CatalogCache());
    }

    /**
     * Works like {@link #prepare}, for a long-lived job whose routines may be replaced. Each run checks that the
     * routines are unchanged, and is otherwise refused with {@link CallpipeException.Code#ROUTINE_CHANGED}. On
     * PostgreSQL the check needs no extra round trip.
     */
    public PreparedJob prepareChecked(Job job) {
        return prepare(job.spec(), new CatalogCache(true));
    }

    PreparedJob prepare(JobSpec job, CatalogCache catalogCache) {
        // These hooks may create routines, or change what their names resolve to, so a job that has them reads the
        // catalog in its first run instead.
        if (!job.hooks().containsKey(Job.Hook.AFTER_OPEN) && !job.hooks().containsKey(Job.Hook.BEFORE_LOOP)) {
            withTidyUp(
                    "prepare the job",
                    () -> connection
                            .transaction()
                            .runShieldingCallerTransaction(() -> connection
                                    .link()
                                    .withCatalogCache(catalogCache, () -> {
                                        RowProgramPlanner.prefetchCatalog(job, planContext(job.spelling()));
                                        return true;
                                    })));
        }
        return new PreparedJob(callpipe, job, catalogCache);
    }

    /**
     * Returns the output fields that the job would have for this input. This method refuses the job as a run would, but
     * runs nothing, not even a hook.
     *
     * @return empty if the fields can be found only by making a call
     */
    public Optional<List<Field>> outputFields(Job job, List<Field> input) {
        OutputFields output =
                withTidyUp("read the catalog", () -> JobChecker.planOutputFields(job.spec(), connection, input));
        return output.isSettled() ? Optional.of(output.fields()) : Optional.empty();
    }

    /**
     * Returns the arguments that the job's calls would receive for this input: one row for each input row or group, and
     * one field for each parameter that does not depend on an earlier step's result. This method refuses the job as
     * {@link #outputFields} does, and calls no routine. A row that would fail because of its values has a fault, which
     * begins with the row's number. A step that a condition may skip causes no fault, and has null arguments instead.
     * The returned source reads the input lazily, and still works after this session is
     * closed.
     *
     * @param wording the wording of the advice in those faults
     */
    public Source.Derived arguments(Job job, Source input, Wording wording) {
        JobSpec spec = job.spec();
        PlanContext context = new PlanContext(
                connection, NoteListener.NONE, true, spec.spelling().forInputFiles(RowLocations.of(input)));
        return withTidyUp("read the catalog", () -> new ArgumentSource(spec, input, context, wording));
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
                new PlanContext(connection, NoteListener.NONE, true, job.spec().spelling());
        return withTidyUp("read the catalog", () -> RequiredFieldFinder.find(job.spec(), context)).stream()
                .map(requiredField -> new NeededField(
                        requiredField.name(),
                        requiredField.label(),
                        requiredField.type(),
                        requiredField.fallback(),
                        requiredField.mayBeAbsent()))
                .toList();
    }

    /**
     * Starts a check on this connection.
     *
     * @param user the user who will run the checked jobs, or null for the connection's own user
     */
    public Check check(@Nullable String user) {
        return new Check(new JobChecker(connection, user, listener::note));
    }

    /** Runs SQL as the given hook of a job would, and commits. A run fires its own job's hooks automatically. */
    public void runHook(Job.Hook hook, String sql) {
        try (Watchdog watchdog = connection.startWatchdog(new StopRequest(), OnStop.CANCEL)) {
            withTidyUp("run hook " + hook.word(), () -> {
                new HookRunner(
                                Map.of(hook, sql),
                                planContext(InputValueFormat.UNSPECIFIED),
                                new CatalogCache(),
                                watchdog,
                                listener)
                        .runAndCommit(hook);
                return true;
            });
        } catch (StepFailure e) {
            throw JobErrors.failed(
                    MessageText.of("A hook failed: ", e.failure().explain()),
                    e.failure().toSqlException());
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
        return withTidyUp("look at " + name, () -> new TableSink(name, connection, job.spec(), listener::note));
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
        withTidyUp("make the connection read-only", () -> {
            connection.makeReadOnly();
            return true;
        });
    }

    /** Returns whether the server responds within two seconds. */
    public boolean isAlive() {
        return connection.isValid();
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

    private PlanContext planContext(InputValueFormat inputValueFormat) {
        return new PlanContext(connection, listener::note, !connection.isInCallerTransaction(), inputValueFormat);
    }

    private <T> T withTidyUp(String doing, TrackedConnection.SqlSupplier<T> work) {
        try {
            return connection.runOrFail(doing, work);
        } finally {
            connection.cleanUpAfterRun();
        }
    }
}
