package io.github.callpipe.internal.step;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.FieldsSpec;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Splitter;
import io.github.callpipe.internal.sql.Verb;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Plans a job's steps. Nothing is run. */
public final class Programs {
    private Programs() {}

    /** All steps, with the hooks around each row, as one step. */
    public static RowProgram plan(JobSpec job, List<Field> input, PlanContext context) throws SQLException {
        List<Chain.Part> parts = new ArrayList<>();
        Deque<Reshape> leading = new ArrayDeque<>();
        List<Field> fields = input;
        for (int i = 0; i < job.steps().size(); i++) {
            JobSpec.Named named = job.steps().get(i);
            try {
                if (!(named.spec() instanceof FieldsSpec spec)) {
                    RowProgram step = plan(named, fields, i == job.steps().size() - 1, context);
                    parts.add(new Chain.Part(job.steps().size() == 1 ? "" : "step " + named.name(), step));
                    fields = step.shape().fields();
                    continue;
                }
                Reshape reshape = reshape(spec, fields, context);
                fields = reshape.fields();
                if (parts.isEmpty()) {
                    leading.push(reshape);
                } else {
                    Chain.Part last = parts.remove(parts.size() - 1);
                    parts.add(new Chain.Part(last.place(), Reshaped.after(last.step(), reshape)));
                }
            } catch (CallpipeException e) {
                throw job.steps().size() == 1 || !e.isRefused()
                        ? e
                        : Problem.of(e.code(), "Step " + named.name() + ": ", e.message());
            }
        }
        if (parts.isEmpty()) {
            parts.add(new Chain.Part("", new PassingStep(fields)));
        }
        HookScript before = hook(job, Hook.BEFORE_ITERATION, context);
        HookScript after = hook(job, Hook.AFTER_ITERATION, context);
        Transactions rules = context.dialect().transactions();
        RowProgram all = parts.size() == 1 && before == null && after == null
                ? parts.get(0).step()
                : new Chain(parts, before, after, rules);
        for (Reshape reshape : leading) {
            all = Reshaped.before(reshape, all);
        }
        return job.outTable() == null ? all : new TableOutput(all, new TableWriter(job.outTable(), context), rules);
    }

    /** @param isLast false if another step is to be planned on its fields, which must then be known now */
    public static RowProgram plan(JobSpec.Named named, List<Field> input, boolean isLast, PlanContext context)
            throws SQLException {
        if (named.spec() instanceof FieldsSpec spec) {
            return Reshaped.after(new PassingStep(input), reshape(spec, input, context));
        }
        RowProgram step = named.spec() instanceof CallSpec call
                ? CallStep.plan(call, input, context)
                : named.spec() instanceof ScriptSpec script
                        ? ScriptStep.plan(script, input, context)
                        : ScriptStep.plan((ExecuteSpec) named.spec(), input, context);
        if (!isLast && !step.shape().isSettled()) {
            context.notes()
                    .add(Text.of(
                            "Step " + named.name() + " may give result columns that only a call can tell.",
                            Setting.FIELD.set("pass them on")));
            step.shape().settle();
        }
        return step;
    }

    private static Reshape reshape(FieldsSpec spec, List<Field> input, PlanContext context) throws SQLException {
        return new Reshape(spec, input, new RoutineFinder(context.catalog()));
    }

    private static @Nullable HookScript hook(JobSpec job, Hook hook, PlanContext context) throws SQLException {
        String sql = job.hooks().get(hook);
        return sql == null ? null : new HookScript(hook, sql, context);
    }

    /** For an input whose fields nobody knows: refuses only a routine that does not exist. */
    public static void find(JobSpec.Named named, PlanContext context) throws SQLException {
        if (named.spec() instanceof CallSpec call && call.params() == null) {
            new RoutineFinder(context.catalog()).routines(call.routine(), call.kind());
        }
    }

    /** Asks all that planning will, as far as that does not depend on the input's fields. Refuses an unknown routine or table. */
    public static void lookAhead(JobSpec job, PlanContext context) throws SQLException {
        context.dialect().lookAhead(context.link());
        for (JobSpec.Named named : job.steps()) {
            if (named.spec() instanceof CallSpec call) {
                CallStep.lookAhead(call, context);
            } else if (named.spec() instanceof ExecuteSpec written) {
                ScriptStep.plan(written, List.of(), context);
            } else if (named.spec() instanceof ScriptSpec script && script.sql() != null) {
                ScriptRunner runner = new ScriptRunner(context);
                runner.plannedHints(ScriptStep.parsed(script.sql(), script.single(), runner));
            }
        }
        hook(job, Hook.BEFORE_ITERATION, context);
        hook(job, Hook.AFTER_ITERATION, context);
        if (job.outTable() != null) {
            new TableWriter(job.outTable(), context).hints();
        }
    }

    /** Stands in where the input is wholly empty. */
    public static RowProgram idle(JobSpec job, PlanContext context) throws SQLException {
        for (JobSpec.Named named : job.steps()) {
            find(named, context);
        }
        context.notes().accept("The input is empty.");
        return new PassingStep(List.of());
    }

    /** The step of a further connection. It reads a replayed row as the first one does, which has seen all rows. */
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

    public static boolean isCall(String query) {
        return WrittenCall.isWrapped(query);
    }

    /** The statement for an input query, which may be a call. */
    public static String query(String sql, Scripts scripts, CatalogReader catalog) throws SQLException {
        if (WrittenCall.isWrapped(sql)) {
            return WrittenCall.of(sql, scripts, catalog).sql();
        }
        try {
            List<Command> commands = Splitter.split(sql, scripts.syntax());
            if (commands.size() != 1) {
                throw Problem.refused(
                        Setting.QUERY,
                        " takes one statement, not " + commands.size() + ". A before-loop hook can run others first.");
            }
            Command query = commands.get(0);
            // It would be committed with the first row, and its work on the later ones lost after a failure.
            if ((query.verb() != Verb.SELECT && query.verb() != Verb.OTHER)
                    || (query.starts("WITH") && query.has("RETURNING"))) {
                throw Problem.refused(
                        Setting.QUERY,
                        " must not write, since its work could not be undone row by row. Select the rows, and change each in a step or a script.");
            }
            return query.text();
        } catch (BadValue e) {
            throw Problem.refused("The query cannot run: " + e.getMessage() + ".");
        }
    }
}
