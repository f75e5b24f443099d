package io.github.callpipe.internal.step;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.sql.Binds;

import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.job.StepSpec;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Splitter;
import io.github.callpipe.internal.sql.Verb;
import java.sql.SQLException;
import java.util.List;

/** Plans the steps that run something in the database, without running anything. */
public final class Steps {
    private Steps() {}

    /**
     * Plans one step.
     *
     * @param mayLackTables whether something that has not run yet may create a table that the step reads
     */
    public static Part plan(StepSpec spec, Inputs inputs, boolean mayLackTables, PlanContext context)
            throws SQLException {
        if (spec instanceof CallSpec call) {
            return BuiltIn.mayBe(call, context)
                    ? BuiltIn.plan(call, inputs, context)
                    : CallStep.plan(call, inputs, context);
        } else if (spec instanceof SelectSpec select) {
            return SelectStep.plan(select, inputs, mayLackTables, context);
        }
        return spec instanceof ScriptSpec script
                ? ScriptStep.plan(script, inputs, context)
                : ScriptStep.plan((ExecuteSpec) spec, inputs, context);
    }

    /**
     * Refuses a step whose routine does not exist. This is the only check that is possible when the input's fields are
     * unknown.
     */
    public static void find(StepSpec spec, PlanContext context) throws SQLException {
        if (spec instanceof CallSpec call && call.params() == null && !BuiltIn.mayBe(call, context)) {
            new RoutineFinder(context.catalog()).routines(call.routine(), call.kind());
        }
    }

    /** Runs the catalog queries that planning will need, as far as they do not depend on the input's fields. */
    public static void lookAhead(StepSpec spec, PlanContext context) throws SQLException {
        if (spec instanceof CallSpec call && !BuiltIn.mayBe(call, context)) {
            CallStep.lookAhead(call, context);
        } else if (spec instanceof ExecuteSpec written) {
            ScriptStep.plan(written, Inputs.of(List.of(), false), context);
        } else if (spec instanceof SelectSpec select) {
            ScriptRunner runner = new ScriptRunner(context);
            runner.plannedHints(SelectStep.parsed(select.sql(), runner));
        } else if (spec instanceof ScriptSpec script && script.sql() != null) {
            // What the database says of each placeholder holds for any input whose fields may be text.
ScriptRunner runner = new ScriptRunner(context);
List<Command> commands = ScriptStep.parsed(script.sql(), script.single(), runner).commands();
List<Field> fields = Binds.namesIn(commands, runner.scripts.syntax()).stream().map(name -> new Field(name, Type.ANY)).toList();
ScriptStep.plan(script, Inputs.of(fields, false), context);
        }
    }

    public static boolean isCall(String query) {
        return WrittenCall.isWrapped(query);
    }

    /** Returns the statement to send for an input query, which may be a call. */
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
            // A query that writes would be committed with the first row, so after a failure its work on the later rows
            // would be lost.
            if ((query.verb() != Verb.SELECT && query.verb() != Verb.OTHER)
                    || (query.starts("WITH") && query.has("RETURNING"))) {
                throw Problem.refused(
                        Setting.QUERY,
                        " must not write, since its work could not be rolled back row by row. Select the rows, and change each in a step or a script.");
            }
            return query.text();
        } catch (BadValue e) {
            throw Problem.refused("The query cannot run: " + e.getMessage() + ".");
        }
    }
}
