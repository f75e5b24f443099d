package io.github.callpipe.internal.plan;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.HookScript;
import io.github.callpipe.internal.plan.step.KnownArguments;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.plan.step.RowProgram;
import io.github.callpipe.internal.plan.step.StepPlanner;
import io.github.callpipe.internal.plan.step.TableWriter;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Plans everything that a job does to a row, without running anything. */
public final class RowProgramPlanner {
    private RowProgramPlanner() {}

    public static RowProgram plan(JobSpec job, List<Field> input, PlanContext context) throws SQLException {
        return plan(job, input, false, context);
    }

    /**
     * Plans the job's program.
     *
     * @param awaitsHook whether the before-loop hook, which may create objects that the job needs, has yet to run
     */
    public static RowProgram plan(JobSpec job, List<Field> input, boolean awaitsHook, PlanContext context)
            throws SQLException {
        HookScript before = planHook(job, Hook.BEFORE_ITERATION, context);
        HookScript after = planHook(job, Hook.AFTER_ITERATION, context);
        List<PlannedStep> stages = new ArrayList<>();
        Deque<RowReshaper> leading = new ArrayDeque<>();
        StepInputs stepInputs = firstStepInputs(job, input);
        boolean writes = before != null;
        for (int i = 0; i < job.steps().size(); i++) {
            PlannedStep plannedStep = planStage(
                    job,
                    i,
                    stepInputs,
                    new PlannedStep.StepPosition(i == job.steps().size() - 1, writes, awaitsHook),
                    context);
            writes |= !plannedStep.step().hints().has(RoutineHint.READS_ONLY);
            if (stages.isEmpty() && plannedStep.step() instanceof FieldsStep fields && !plannedStep.hasConditions()) {
                leading.push(fields.reshape());
                stepInputs = StepInputs.ofFirstStep(fields.reshape().fields(), stepInputs.grouped());
            } else {
                stages.add(plannedStep);
                stepInputs = plannedStep.outputs();
            }
        }
        OutputFields shape = stages.isEmpty()
                ? stepInputs::fields
                : stages.get(stages.size() - 1).step().outputFields();
        OutputTable table = job.outTable() == null ? null : OutputTable.plan(job.outTable(), shape, context);
        RowRoute rowRoute = new RowRoute(
                before, stages, after, table, stepInputs, shape, job.steps().size() > 1);
        RowProgram all = needsChain(job, rowRoute) ? new StepChain(rowRoute, context) : planWithoutChain(rowRoute);
        for (RowReshaper rowReshaper : leading) {
            all = ReshapingPrograms.before(rowReshaper, all);
        }
        return all;
    }

    /** Returns the known arguments of each step, in order. This method refuses a job as {@link #plan} does. */
    public static List<KnownArguments> knownArguments(JobSpec job, List<Field> input, PlanContext context)
            throws SQLException {
        List<KnownArguments> known = new ArrayList<>();
        boolean mayHaveDroppedRow = false;
        StepInputs stepInputs = firstStepInputs(job, input);
        for (int i = 0; i < job.steps().size(); i++) {
            PlannedStep.StepPosition stepPosition = new PlannedStep.StepPosition(
                    i == job.steps().size() - 1,
                    i > 0 || job.hooks().containsKey(Hook.BEFORE_ITERATION),
                    job.hooks().containsKey(Hook.BEFORE_LOOP));
            PlannedStep plannedStep = planStage(job, i, stepInputs, stepPosition, context);
            JobSpec.NamedStep step = job.steps().get(i);
            KnownArguments arguments = plannedStep.step().knownArguments();
            known.add(mayHaveDroppedRow || step.when() != null ? arguments.withNullsForBadValues() : arguments);
            mayHaveDroppedRow |= step.outputRules().keepIf() != null;
            stepInputs = plannedStep.outputs();
        }
        return known;
    }

    /** Returns the inputs of the first step. Refuses the job if a grouping field or a key field is missing. */
    public static StepInputs firstStepInputs(JobSpec job, List<Field> input) {
        job.groupByFields()
                .forEach(name -> NameMatch.requireFieldIndex(MessageText.of(Setting.PER, " " + name), name, input));
        job.oncePer()
                .forEach(
                        name -> NameMatch.requireFieldIndex(MessageText.of(Setting.ONCE_PER, " " + name), name, input));
        return StepInputs.ofFirstStep(input, !job.groupByFields().isEmpty());
    }

    private static PlannedStep planStage(
            JobSpec job, int index, StepInputs stepInputs, PlannedStep.StepPosition stepPosition, PlanContext context)
            throws SQLException {
        JobSpec.NamedStep namedStep = job.steps().get(index);
        try {
            return PlannedStep.plan(namedStep, stepInputs, stepPosition, context);
        } catch (CallpipeException e) {
            throw (job.steps().size() == 1 && !namedStep.hasConditions()) || !e.isRefused()
                    ? e
                    : JobErrors.of(e.code(), "Step " + namedStep.name() + ": ", e.message());
        }
    }

    /** A single call or script without hooks or conditions has its own faster way to run. */
    private static boolean needsChain(JobSpec job, RowRoute rowRoute) {
        long running = rowRoute.stages().stream()
                .filter(plannedStep -> !(plannedStep.step() instanceof FieldsStep))
                .count();
        return rowRoute.before() != null
                || rowRoute.after() != null
                || running + (rowRoute.table() == null ? 0 : 1) > 1
                || job.steps().stream().anyMatch(step -> step.hasConditions() || step.spec() instanceof SelectSpec);
    }

    private static RowProgram planWithoutChain(RowRoute rowRoute) {
        RowProgram all = rowRoute.stages().isEmpty()
                ? new PassThroughProgram(rowRoute.outputs().fields())
                : rowRoute.stages().get(0).step();
        for (PlannedStep plannedStep : rowRoute.stages()) {
            all = plannedStep.step() instanceof FieldsStep fields
                    ? ReshapingPrograms.after(all, fields.reshape())
                    : all;
        }
        return rowRoute.table() == null ? all : rowRoute.table().insertingOutputOf(all);
    }

    private static @Nullable HookScript planHook(JobSpec job, Hook hook, PlanContext context) throws SQLException {
        String sql = job.hooks().get(hook);
        return sql == null ? null : new HookScript(hook, sql, context);
    }

    /**
     * Runs the catalog queries that planning will need, as far as they do not depend on the input's fields. Refuses an
     * unknown routine or table.
     */
    public static void prefetchCatalog(JobSpec job, PlanContext context) throws SQLException {
        context.dialect().preloadCache(context.link());
        for (JobSpec.NamedStep namedStep : job.steps()) {
            StepPlanner.prefetchCatalog(namedStep.spec(), context);
        }
        planHook(job, Hook.BEFORE_ITERATION, context);
        planHook(job, Hook.AFTER_ITERATION, context);
        if (job.outTable() != null) {
            new TableWriter(job.outTable(), context).hints();
        }
    }

    /** Returns a stand-in program for a completely empty input. */
    public static RowProgram planForEmptyInput(JobSpec job, PlanContext context) throws SQLException {
        for (JobSpec.NamedStep namedStep : job.steps()) {
            StepPlanner.checkRoutineExists(namedStep.spec(), context);
        }
        context.notes().accept("The input is empty.");
        return new PassThroughProgram(List.of());
    }

    /**
     * Returns the program for an additional connection. A replayed row is converted by the first connection's program,
     * because that program has seen all rows.
     */
    public static RowProgram withRowsPreparedBy(RowProgram first, RowProgram own) {
        return new ProgramWrapper(own) {
            @Override
            public void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener)
                    throws SQLException {
                delegate.run(
                        batch.stream()
                                .map(row -> row.prepared() == null && row.fault() == null ? first.prepareRow(row) : row)
                                .toList(),
                        limits,
                        rowOutcomeListener);
            }
        };
    }
}
