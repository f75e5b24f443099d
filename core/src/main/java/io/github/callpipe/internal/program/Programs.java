package io.github.callpipe.internal.program;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.HookScript;
import io.github.callpipe.internal.step.KnownArguments;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.internal.step.RowProgram;
import io.github.callpipe.internal.step.Steps;
import io.github.callpipe.internal.step.TableWriter;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Plans everything that a job does to a row, without running anything. */
public final class Programs {
    private Programs() {}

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
        HookScript before = hook(job, Hook.BEFORE_ITERATION, context);
        HookScript after = hook(job, Hook.AFTER_ITERATION, context);
        List<Stage> stages = new ArrayList<>();
        Deque<Reshape> leading = new ArrayDeque<>();
        Inputs inputs = inputs(job, input);
        boolean writes = before != null;
        for (int i = 0; i < job.steps().size(); i++) {
            Stage stage =
                    stage(job, i, inputs, new Stage.Position(i == job.steps().size() - 1, writes, awaitsHook), context);
            writes |= !stage.step().hints().has(Hint.READS_ONLY);
            if (stages.isEmpty() && stage.step() instanceof FieldsStep fields && !stage.hasConditions()) {
                leading.push(fields.reshape());
                inputs = Inputs.of(fields.reshape().fields(), inputs.grouped());
            } else {
                stages.add(stage);
                inputs = stage.outputs();
            }
        }
        OutputFields shape = stages.isEmpty()
                ? inputs::fields
                : stages.get(stages.size() - 1).step().shape();
        OutputTable table = job.outTable() == null ? null : OutputTable.plan(job.outTable(), shape, context);
        Route route = new Route(
                before, stages, after, table, inputs, shape, job.steps().size() > 1);
        RowProgram all = needsChain(job, route) ? new Chain(route, context) : plain(route);
        for (Reshape reshape : leading) {
            all = Reshaped.before(reshape, all);
        }
        return all;
    }

    /** Returns the known arguments of each step, in order. This method refuses a job as {@link #plan} does. */
    public static List<KnownArguments> knownArguments(JobSpec job, List<Field> input, PlanContext context)
            throws SQLException {
        List<KnownArguments> known = new ArrayList<>();
        Inputs inputs = inputs(job, input);
        for (int i = 0; i < job.steps().size(); i++) {
            Stage.Position position = new Stage.Position(
                    i == job.steps().size() - 1,
                    i > 0 || job.hooks().containsKey(Hook.BEFORE_ITERATION),
                    job.hooks().containsKey(Hook.BEFORE_LOOP));
            Stage stage = stage(job, i, inputs, position, context);
            known.add(stage.step().knownArguments());
            inputs = stage.outputs();
        }
        return known;
    }

    /** Returns the inputs of the first step. Refuses the job if a grouping field or a key field is missing. */
    public static Inputs inputs(JobSpec job, List<Field> input) {
        job.per().forEach(name -> NameMatch.field(Text.of(Setting.PER, " " + name), name, input));
        job.oncePer().forEach(name -> NameMatch.field(Text.of(Setting.ONCE_PER, " " + name), name, input));
        return Inputs.of(input, !job.per().isEmpty());
    }

    private static Stage stage(JobSpec job, int index, Inputs inputs, Stage.Position position, PlanContext context)
            throws SQLException {
        JobSpec.Named named = job.steps().get(index);
        try {
            return Stage.plan(named, inputs, position, context);
        } catch (CallpipeException e) {
            throw (job.steps().size() == 1 && !named.hasConditions()) || !e.isRefused()
                    ? e
                    : Problem.of(e.code(), "Step " + named.name() + ": ", e.message());
        }
    }

    /** A single call or script without hooks or conditions has its own faster way to run. */
    private static boolean needsChain(JobSpec job, Route route) {
        long running = route.stages().stream()
                .filter(stage -> !(stage.step() instanceof FieldsStep))
                .count();
        return route.before() != null
                || route.after() != null
                || running + (route.table() == null ? 0 : 1) > 1
                || job.steps().stream().anyMatch(step -> step.hasConditions() || step.spec() instanceof SelectSpec);
    }

    private static RowProgram plain(Route route) {
        RowProgram all = route.stages().isEmpty()
                ? new PassingStep(route.outputs().fields())
                : route.stages().get(0).step();
        for (Stage stage : route.stages()) {
            all = stage.step() instanceof FieldsStep fields ? Reshaped.after(all, fields.reshape()) : all;
        }
        return route.table() == null ? all : route.table().after(all);
    }

    private static @Nullable HookScript hook(JobSpec job, Hook hook, PlanContext context) throws SQLException {
        String sql = job.hooks().get(hook);
        return sql == null ? null : new HookScript(hook, sql, context);
    }

    /**
     * Runs the catalog queries that planning will need, as far as they do not depend on the input's fields. Refuses an
     * unknown routine or table.
     */
    public static void lookAhead(JobSpec job, PlanContext context) throws SQLException {
        context.dialect().lookAhead(context.link());
        for (JobSpec.Named named : job.steps()) {
            Steps.lookAhead(named.spec(), context);
        }
        hook(job, Hook.BEFORE_ITERATION, context);
        hook(job, Hook.AFTER_ITERATION, context);
        if (job.outTable() != null) {
            new TableWriter(job.outTable(), context).hints();
        }
    }

    /** Returns a stand-in program for a completely empty input. */
    public static RowProgram idle(JobSpec job, PlanContext context) throws SQLException {
        for (JobSpec.Named named : job.steps()) {
            Steps.find(named.spec(), context);
        }
        context.notes().accept("The input is empty.");
        return new PassingStep(List.of());
    }

    /**
     * Returns the program for an additional connection. A replayed row is converted by the first connection's program,
     * because that program has seen all rows.
     */
    public static RowProgram readiedBy(RowProgram first, RowProgram own) {
        return new ProgramWrapper(own) {
            @Override
            public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
                step.run(
                        batch.stream()
                                .map(row -> row.ready() == null && row.fault() == null ? first.ready(row) : row)
                                .toList(),
                        limits,
                        outcomes);
            }
        };
    }
}
