package io.github.callpipe.internal.execution;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.engine.policy.RunMode;
import io.github.callpipe.internal.engine.policy.TransactionRules;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.job.StepOutputRules;
import io.github.callpipe.internal.journal.tables.TablePrivilegeCheck;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.PlannedStep;
import io.github.callpipe.internal.plan.RowProgramPlanner;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.step.HookScript;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.plan.step.RowProgram;
import io.github.callpipe.internal.plan.step.StepPlanner;
import io.github.callpipe.internal.plan.step.TableWriter;
import io.github.callpipe.internal.sql.SqlTokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds everything that would prevent a job from running, without running any step. */
public final class JobChecker {
    private static final Set<Hook> HOOKS_RUN_BY_CHECK =
            Set.of(Hook.AFTER_OPEN, Hook.BEFORE_VALIDATE, Hook.AFTER_VALIDATE);
    private static final List<String> READ_PRIVILEGES = List.of("SELECT");
    private static final List<String> WRITE_PRIVILEGES = List.of("SELECT", "INSERT", "UPDATE", "DELETE");

    /**
     * A problem that the check found.
     *
     * @param step the name of the step concerned, or null
     */
    public record CheckFinding(@Nullable String step, MessageText message) {}

    private final JobConnection connection;
    private final @Nullable String user;
    private final NoteListener noteListener;
    private final List<CheckFinding> findings = new ArrayList<>();

    /** Is true if any of the steps checked so far may write. */
    private boolean mayWrite;

    /**
     * Creates the checker.
     *
     * @param user the user who will run the job, or null for the connection's own user
     */
    public JobChecker(JobConnection connection, @Nullable String user, NoteListener noteListener) {
        this.connection = connection;
        this.user = user;
        this.noteListener = noteListener;
    }

    private PlanContext context(JobSpec job) {
        return new PlanContext(connection, noteListener, true, job.spelling());
    }

    /** Returns the output fields that the job would produce for this input, and refuses the job if a run would. */
    public static OutputFields planOutputFields(JobSpec job, JobConnection connection, List<Field> input)
            throws SQLException {
        RowProgram program = RowProgramPlanner.plan(
                job,
                input,
                job.hooks().containsKey(Hook.BEFORE_LOOP),
                new PlanContext(connection, NoteListener.NONE, true, job.spelling()));
        chooseMode(job, connection, program.hints(), program.batching());
        return program.outputFields();
    }

    private static void chooseMode(
            JobSpec job, JobConnection connection, RoutineHints routineHints, BatchSupport batchSupport) {
        RunMode.choose(
                new TransactionRules(
                        job.policy(), false, false, false, connection.dialect().transactions()),
                routineHints,
                batchSupport);
    }

    public List<CheckFinding> findings() {
        return findings;
    }

    /**
     * Checks the input query.
     *
     * @return the query's fields, or null if they are unknown
     */
    public @Nullable List<Field> checkQuery(String sql) {
        return runCheck(null, "The database refuses the query", () -> {
            ScriptSupport scriptSupport = connection.scripts();
            List<Field> columns = scriptSupport.describeStatement(
                    StepPlanner.inputQuerySql(sql, scriptSupport, connection.catalog()));
            return columns == null ? null : QuerySource.withUniqueNames(columns);
        });
    }

    /**
     * Checks the job's steps, output table and hooks.
     *
     * @param input the input's fields, or null if they are unknown, in which case only the existence of the
     *     routines is checked
     * @param makesTables the result of {@link #beforeLoopCreatesObjects} for the job
     */
    public void checkSteps(JobSpec job, @Nullable List<Field> input, boolean makesTables) {
        PlanContext context = context(job);
        StepInputs stepInputs =
                input == null ? null : runCheck(null, "", () -> RowProgramPlanner.firstStepInputs(job, input));
        for (int i = 0; i < job.steps().size(); i++) {
            JobSpec.NamedStep namedStep = job.steps().get(i);
            StepInputs given = stepInputs;
            PlannedStep.StepPosition stepPosition = new PlannedStep.StepPosition(
                    i == job.steps().size() - 1 || (makesTables && namedStep.spec() instanceof SelectSpec),
                    i > 0 || job.hooks().containsKey(Hook.BEFORE_ITERATION),
                    makesTables);
            stepInputs = runCheck(
                    namedStep.name(), "The database refuses it", () -> checkStep(job, namedStep, given, stepPosition));
            stepInputs = namedStep.spec() instanceof ExecuteSpec ? given : stepInputs;
        }
        String table = job.outTable();
        List<Field> output = stepInputs == null ? null : stepInputs.fields();
        if (table != null) {
            runCheck(null, "The database refuses " + table, () -> {
                Optional.ofNullable(output).ifPresent(new TableWriter(table, context)::matchColumns);
                return table;
            });
        }
        job.hooks()
                .forEach((hook, sql) -> runCheck(null, "The database refuses hook " + hook.word(), () -> {
                    HookScript script = new HookScript(hook, sql, context);
                    if (hook == Hook.BEFORE_LOOP || (!HOOKS_RUN_BY_CHECK.contains(hook) && !makesTables)) {
                        script.validateOnServer();
                    }
                    return script;
                }));
    }

    /**
     * Checks one step.
     *
     * @return the next step's inputs, or null if they or this step's inputs are unknown
     */
    private @Nullable StepInputs checkStep(
            JobSpec job, JobSpec.NamedStep namedStep, @Nullable StepInputs given, PlannedStep.StepPosition stepPosition)
            throws SQLException {
        if (given == null && !(namedStep.spec() instanceof ExecuteSpec)) {
            StepPlanner.checkRoutineExists(namedStep.spec(), context(job));
            return null;
        }
        PlannedStep plannedStep = given == null
                ? PlannedStep.plan(
                        new JobSpec.NamedStep(namedStep.name(), namedStep.spec(), null, StepOutputRules.NONE),
                        StepInputs.ofFirstStep(List.of(), false),
                        stepPosition,
                        context(job))
                : PlannedStep.plan(namedStep, given, stepPosition, context(job));
        chooseMode(job, connection, plannedStep.hints(), plannedStep.step().batching());
        mayWrite |= !plannedStep.hints().has(RoutineHint.READS_ONLY);
        for (Routine routine : plannedStep.step().routines()) {
            if (!connection.scripts().privileges().mayCall(user, routine)) {
                addFinding(namedStep.name(), describeUser() + " may not call " + routine.qualifiedName() + ".");
            }
        }
        if (!stepPosition.awaitsHook()) {
            plannedStep.step().validateOnServer();
        }
        boolean waits = stepPosition.awaitsHook()
                && namedStep.spec() instanceof SelectSpec
                && !plannedStep.step().outputFields().isSettled();
        return given == null || waits ? null : plannedStep.outputs();
    }

    /**
     * Returns whether the before-loop hook, which the check does not run, creates something that the job's SQL may
     * need.
     */
    public boolean beforeLoopCreatesObjects(JobSpec job) {
        String sql = job.hooks().get(Hook.BEFORE_LOOP);
        return sql != null
                && Boolean.TRUE.equals(runCheck(
                        null,
                        "The database refuses hook before-loop",
                        () -> new HookScript(Hook.BEFORE_LOOP, sql, context(job)).createsObjects()));
    }

    /**
     * Checks that a table exists and that the user has the necessary privileges.
     *
     * @param grant whether to grant the missing privileges to the user
     */
    public void checkTable(String table, boolean isTarget, boolean grant) {
        try {
            ScriptSupport scriptSupport = connection.scripts();
            if (!new SqlTokens(table, scriptSupport.syntax()).isOneName()) {
                addFinding(null, Words.quoted(table) + " is not a table name.");
                return;
            }
            scriptSupport.describeStatement("SELECT 1 FROM " + table);
            List<String> missing = new ArrayList<>();
            for (String privilege : isTarget ? WRITE_PRIVILEGES : READ_PRIVILEGES) {
                if (!scriptSupport.privileges().hasTablePrivilege(user, privilege, table)) {
                    missing.add(privilege);
                }
            }
            if (!missing.isEmpty() && grant && user != null) {
                scriptSupport.privileges().grant(user, missing, table);
                noteListener.accept("Granted " + String.join(", ", missing) + " on " + table + " to " + user + ".");
            } else if (!missing.isEmpty()) {
                addFinding(
                        null,
                        describeUser() + " lacks " + String.join(", ", missing) + " on " + table + ".",
                        user == null ? List.of() : List.of(Setting.GRANT.set("give that")));
            }
        } catch (SQLException e) {
            addFinding(
                    null,
                    (isTarget ? "Target " : "Source ") + table + ": "
                            + connection.dialect().transactions().toFailure(e).describe());
        }
    }

    /**
     * Checks access to the checkpoint tables, and must be called after the steps have been checked. If there are no
     * tables, an unnamed checkpoint is stored on the machine that runs the job.
     */
    public void checkCheckpointTables(JobSpec job, boolean readsFiles, boolean readsFolder) {
        boolean isNamed = job.policy().checkpoint() != null;
        if (isNamed || (readsFiles && (mayWrite || job.outTable() != null))) {
            runCheck(null, "Cannot look at Callpipe's tables", () -> {
                for (TablePrivilegeCheck.MissingPrivilege missingPrivilege : TablePrivilegeCheck.findMissingPrivileges(
                        connection,
                        user,
                        describeUser(),
                        isNamed && (readsFolder || !job.oncePer().isEmpty()))) {
                    if (isNamed || missingPrivilege.exists()) {
                        addFinding(null, missingPrivilege.message());
                    } else {
                        noteListener.add(
                                MessageText.of(
                                        missingPrivilege.message(),
                                        " Until then, runs keep their record on their own machine, where it cannot tell what was committed just before a kill."));
                    }
                }
                return job;
            });
        }
    }

    private String describeUser() {
        return user == null ? "The connection's user" : "User " + user;
    }

    private interface CheckAction<T> {
        @Nullable
        T run() throws SQLException;
    }

    private <T> @Nullable T runCheck(@Nullable String step, String refusal, CheckAction<T> work) {
        try {
            return work.run();
        } catch (CallpipeException e) {
            addFinding(step, e.message());
        } catch (SQLException e) {
            addFinding(
                    step,
                    refusal + ": "
                            + connection.dialect().transactions().toFailure(e).describe());
        }
        return null;
    }

    private void addFinding(@Nullable String step, Object... parts) {
        CheckFinding checkFinding = new CheckFinding(step, MessageText.of(parts));
        if (findings.stream()
                .noneMatch(known -> Objects.equals(known.step(), step)
                        && known.message().plain().equals(checkFinding.message().plain()))) {
            findings.add(checkFinding);
        }
    }
}
