package io.github.callpipe.internal.run;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.job.Sequel;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.policy.RunRules;
import io.github.callpipe.internal.program.Programs;
import io.github.callpipe.internal.program.Stage;
import io.github.callpipe.internal.progress.tables.TableCheck;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.step.HookScript;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.internal.step.RowProgram;
import io.github.callpipe.internal.step.Steps;
import io.github.callpipe.internal.step.TableWriter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds everything that would prevent a job from running, without running any step. */
public final class Checker {
    private static final Set<Hook> RUN_BY_CHECK = Set.of(Hook.AFTER_OPEN, Hook.BEFORE_VALIDATE, Hook.AFTER_VALIDATE);
    private static final List<String> READS = List.of("SELECT");
    private static final List<String> WRITES = List.of("SELECT", "INSERT", "UPDATE", "DELETE");

    /**
     * A problem that the check found.
     *
     * @param step the name of the step concerned, or null
     */
    public record Finding(@Nullable String step, Text message) {}

    private final JobConnection connection;
    private final @Nullable String user;
    private final Notes notes;
    private final List<Finding> findings = new ArrayList<>();

    /** Is true if any of the steps checked so far may write. */
    private boolean mayWrite;

    /**
     * Creates the checker.
     *
     * @param user the user who will run the job, or null for the connection's own user
     */
    public Checker(JobConnection connection, @Nullable String user, Notes notes) {
        this.connection = connection;
        this.user = user;
        this.notes = notes;
    }

    private PlanContext context(JobSpec job) {
        return new PlanContext(connection, notes, true, job.spelling());
    }

    /** Returns the output fields that the job would produce for this input, and refuses the job if a run would. */
    public static OutputFields shape(JobSpec job, JobConnection connection, List<Field> input) throws SQLException {
        RowProgram program = Programs.plan(
                job,
                input,
                job.hooks().containsKey(Hook.BEFORE_LOOP),
                new PlanContext(connection, Notes.NONE, true, job.spelling()));
        chooseMode(job, connection, program.hints(), program.batching());
        return program.shape();
    }

    private static void chooseMode(JobSpec job, JobConnection connection, Hints hints, Batching batching) {
        RunMode.choose(
                new RunRules(
                        job.policy(), false, false, false, connection.dialect().transactions()),
                hints,
                batching);
    }

    public List<Finding> findings() {
        return findings;
    }

    /**
     * Checks the input query.
     *
     * @return the query's fields, or null if they are unknown
     */
    public @Nullable List<Field> query(String sql) {
        return attempt(null, "The database refuses the query", () -> {
            Scripts scripts = connection.scripts();
            List<Field> columns = scripts.prepare(Steps.query(sql, scripts, connection.catalog()));
            return columns == null ? null : QuerySource.distinct(columns);
        });
    }

    /**
     * Checks the job's steps, output table and hooks.
     *
     * @param input the input's fields, or null if they are unknown, in which case only the existence of the
     *     routines is checked
     * @param makesTables the result of {@link #makesTables} for the job
     */
    public void steps(JobSpec job, @Nullable List<Field> input, boolean makesTables) {
        PlanContext context = context(job);
        Inputs inputs = input == null ? null : attempt(null, "", () -> Programs.inputs(job, input));
        for (int i = 0; i < job.steps().size(); i++) {
            JobSpec.Named named = job.steps().get(i);
            Inputs given = inputs;
            Stage.Position position = new Stage.Position(
                    i == job.steps().size() - 1 || (makesTables && named.spec() instanceof SelectSpec),
                    i > 0 || job.hooks().containsKey(Hook.BEFORE_ITERATION),
                    makesTables);
            inputs = attempt(named.name(), "The database refuses it", () -> step(job, named, given, position));
            inputs = named.spec() instanceof ExecuteSpec ? given : inputs;
        }
        String table = job.outTable();
        List<Field> output = inputs == null ? null : inputs.fields();
        if (table != null) {
            attempt(null, "The database refuses " + table, () -> {
                Optional.ofNullable(output).ifPresent(new TableWriter(table, context)::match);
                return table;
            });
        }
        job.hooks()
                .forEach((hook, sql) -> attempt(null, "The database refuses hook " + hook.word(), () -> {
                    HookScript script = new HookScript(hook, sql, context);
                    if (hook == Hook.BEFORE_LOOP || (!RUN_BY_CHECK.contains(hook) && !makesTables)) {
                        script.prepare();
                    }
                    return script;
                }));
    }

    /**
     * Checks one step.
     *
     * @return the next step's inputs, or null if they or this step's inputs are unknown
     */
    private @Nullable Inputs step(JobSpec job, JobSpec.Named named, @Nullable Inputs given, Stage.Position position)
            throws SQLException {
        if (given == null && !(named.spec() instanceof ExecuteSpec)) {
            Steps.find(named.spec(), context(job));
            return null;
        }
        Stage stage = given == null
                ? Stage.plan(
                        new JobSpec.Named(named.name(), named.spec(), null, Sequel.NONE),
                        Inputs.of(List.of(), false),
                        position,
                        context(job))
                : Stage.plan(named, given, position, context(job));
        chooseMode(job, connection, stage.hints(), stage.step().batching());
        mayWrite |= !stage.hints().has(Hint.READS_ONLY);
        for (Routine routine : stage.step().routines()) {
            if (!connection.scripts().rights().mayCall(user, routine)) {
                found(named.name(), who() + " may not call " + routine.qualifiedName() + ".");
            }
        }
        if (!position.awaitsHook()) {
            stage.step().prepare();
        }
        boolean waits = position.awaitsHook()
                && named.spec() instanceof SelectSpec
                && !stage.step().shape().isSettled();
        return given == null || waits ? null : stage.outputs();
    }

    /**
     * Returns whether the before-loop hook, which the check does not run, creates something that the job's SQL may
     * need.
     */
    public boolean makesTables(JobSpec job) {
        String sql = job.hooks().get(Hook.BEFORE_LOOP);
        return sql != null
                && Boolean.TRUE.equals(attempt(
                        null,
                        "The database refuses hook before-loop",
                        () -> new HookScript(Hook.BEFORE_LOOP, sql, context(job)).defines()));
    }

    /**
     * Checks that a table exists and that the user has the necessary privileges.
     *
     * @param grant whether to grant the missing privileges to the user
     */
    public void table(String table, boolean isTarget, boolean grant) {
        try {
            Scripts scripts = connection.scripts();
            if (!new Code(table, scripts.syntax()).isOneName()) {
                found(null, Words.quoted(table) + " is not a table name.");
                return;
            }
            scripts.prepare("SELECT 1 FROM " + table);
            List<String> missing = new ArrayList<>();
            for (String privilege : isTarget ? WRITES : READS) {
                if (!scripts.rights().has(user, privilege, table)) {
                    missing.add(privilege);
                }
            }
            if (!missing.isEmpty() && grant && user != null) {
                scripts.rights().grant(user, missing, table);
                notes.accept("Granted " + String.join(", ", missing) + " on " + table + " to " + user + ".");
            } else if (!missing.isEmpty()) {
                found(
                        null,
                        who() + " lacks " + String.join(", ", missing) + " on " + table + ".",
                        user == null ? List.of() : List.of(Setting.GRANT.set("give that")));
            }
        } catch (SQLException e) {
            found(
                    null,
                    (isTarget ? "Target " : "Source ") + table + ": "
                            + connection.dialect().transactions().failure(e).describe());
        }
    }

    /**
     * Checks access to the checkpoint tables, and must be called after the steps have been checked. If there are no
     * tables, an unnamed checkpoint is stored on the machine that runs the job.
     */
    public void checkpointTables(JobSpec job, boolean readsFiles, boolean readsFolder) {
        boolean isNamed = job.policy().checkpoint() != null;
        if (isNamed || (readsFiles && (mayWrite || job.outTable() != null))) {
            attempt(null, "Cannot look at Callpipe's tables", () -> {
                for (TableCheck.Lack lack : TableCheck.of(
                        connection,
                        user,
                        who(),
                        isNamed && (readsFolder || !job.oncePer().isEmpty()))) {
                    if (isNamed || lack.exists()) {
                        found(null, lack.message());
                    } else {
                        notes.add(
                                Text.of(
                                        lack.message(),
                                        " Until then, runs keep their record on their own machine, where it cannot tell what was committed just before a kill."));
                    }
                }
                return job;
            });
        }
    }

    private String who() {
        return user == null ? "The connection's user" : "User " + user;
    }

    private interface Look<T> {
        @Nullable
        T run() throws SQLException;
    }

    private <T> @Nullable T attempt(@Nullable String step, String refusal, Look<T> work) {
        try {
            return work.run();
        } catch (CallpipeException e) {
            found(step, e.message());
        } catch (SQLException e) {
            found(
                    step,
                    refusal + ": "
                            + connection.dialect().transactions().failure(e).describe());
        }
        return null;
    }

    private void found(@Nullable String step, Object... parts) {
        Finding finding = new Finding(step, Text.of(parts));
        if (findings.stream()
                .noneMatch(known -> Objects.equals(known.step(), step)
                        && known.message().plain().equals(finding.message().plain()))) {
            findings.add(finding);
        }
    }
}
