package io.github.callpipe.internal.step;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Catalog;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.FieldsSpec;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Splitter;
import io.github.callpipe.internal.sql.Verb;
import io.github.callpipe.internal.value.BadValue;
import io.github.callpipe.internal.value.Field;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Plans a job's steps. Nothing is run. */
public final class Steps {
    private Steps() {}

    /** All steps, with the hooks around each row, as one step. */
    public static Step plan(Job job, List<Field> input, Setting setting) throws SQLException {
        List<Chain.Part> parts = new ArrayList<>();
        Deque<Reshape> leading = new ArrayDeque<>();
        List<Field> fields = input;
        for (int i = 0; i < job.steps().size(); i++) {
            Job.Named named = job.steps().get(i);
            try {
                if (!(named.spec() instanceof FieldsSpec spec)) {
                    Step step = plan(named, fields, i == job.steps().size() - 1, setting);
                    parts.add(new Chain.Part(job.steps().size() == 1 ? "" : "step " + named.name(), step));
                    fields = step.shape().fields();
                    continue;
                }
                Reshape reshape = reshape(spec, fields, setting);
                fields = reshape.fields();
                if (parts.isEmpty()) {
                    leading.push(reshape);
                } else {
                    Chain.Part last = parts.remove(parts.size() - 1);
                    parts.add(new Chain.Part(last.place(), Reshaped.after(last.step(), reshape)));
                }
            } catch (Problem e) {
                throw job.steps().size() == 1 || !e.isRefusal()
                        ? e
                        : Problem.refused("Step " + named.name() + ": " + e.getMessage());
            }
        }
        if (parts.isEmpty()) {
            parts.add(new Chain.Part("", new PassingStep(fields)));
        }
        HookScript before = hook(job, Hook.BEFORE_ITERATION, setting);
        HookScript after = hook(job, Hook.AFTER_ITERATION, setting);
        Transactions rules = setting.dialect().transactions();
        Step all = parts.size() == 1 && before == null && after == null
                ? parts.get(0).step()
                : new Chain(parts, before, after, rules);
        for (Reshape reshape : leading) {
            all = Reshaped.before(reshape, all);
        }
        return job.outTable() == null ? all : new Storing(all, new TableWriter(job.outTable(), setting), rules);
    }

    /** @param isLast false if another step is to be planned on its fields, which must then be known now */
    public static Step plan(Job.Named named, List<Field> input, boolean isLast, Setting setting) throws SQLException {
        if (named.spec() instanceof FieldsSpec spec) {
            return Reshaped.after(new PassingStep(input), reshape(spec, input, setting));
        }
        Step step = named.spec() instanceof CallSpec call
                ? CallStep.plan(call, input, setting)
                : named.spec() instanceof ScriptSpec script
                        ? ScriptStep.plan(script, input, setting)
                        : ScriptStep.plan((ExecuteSpec) named.spec(), input, setting);
        if (!isLast && !step.shape().isSettled()) {
            setting.notes()
                    .accept(
                            "Step " + named.name()
                                    + " may give result columns that only a call can tell. To pass them on, list them under field.");
            step.shape().settle();
        }
        return step;
    }

    private static Reshape reshape(FieldsSpec spec, List<Field> input, Setting setting) throws SQLException {
        return new Reshape(spec, input, new Finder(setting.dialect().catalog(setting.link())));
    }

    private static @Nullable HookScript hook(Job job, Hook hook, Setting setting) throws SQLException {
        String sql = job.hooks().get(hook);
        return sql == null ? null : new HookScript(hook, sql, setting);
    }

    /** For an input whose fields nobody knows: refuses only a routine that does not exist. */
    public static void find(Job.Named named, Setting setting) throws SQLException {
        if (named.spec() instanceof CallSpec call && call.params() == null) {
            new Finder(setting.dialect().catalog(setting.link())).routines(call.routine(), call.kind());
        }
    }

    /** Stands in where the input is wholly empty. */
    public static Step idle(Job job, Setting setting) throws SQLException {
        for (Job.Named named : job.steps()) {
            find(named, setting);
        }
        setting.notes().accept("The input is empty.");
        return new PassingStep(List.of());
    }

    /** The step of a further connection. It reads a replayed row as the first one does, which has seen all rows. */
    public static Step readiedBy(Step first, Step own) {
        return new Around(own) {
            @Override
            public void run(List<Input> batch, Allowance allowance, Outcomes outcomes) throws SQLException {
                step.run(
                        batch.stream()
                                .map(row -> row.ready() == null && row.fault() == null ? first.ready(row) : row)
                                .toList(),
                        allowance,
                        outcomes);
            }
        };
    }

    public static boolean isCall(String query) {
        return WrittenCall.isWrapped(query);
    }

    /** The statement for an input query, which may be a call. */
    public static String query(String sql, Scripts scripts, Catalog catalog) throws SQLException {
        if (WrittenCall.isWrapped(sql)) {
            return WrittenCall.of(sql, scripts, catalog).sql();
        }
        try {
            List<Command> commands = Splitter.split(sql, scripts.syntax());
            if (commands.size() != 1) {
                throw Problem.refused("--query takes one statement, not " + commands.size()
                        + ". A before-loop hook can run others first.");
            }
            Command query = commands.get(0);
            // It would be committed with the first row, and its work on the later ones lost after a failure.
            if ((query.verb() != Verb.SELECT && query.verb() != Verb.OTHER)
                    || (query.starts("WITH") && query.has("RETURNING"))) {
                throw Problem.refused(
                        "--query must not write, since its work could not be undone row by row. Select the rows, and change each in a step or a script.");
            }
            return query.text();
        } catch (BadValue e) {
            throw Problem.refused("The query cannot run: " + e.getMessage() + ".");
        }
    }
}
