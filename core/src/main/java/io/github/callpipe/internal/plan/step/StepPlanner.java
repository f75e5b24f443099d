package io.github.callpipe.internal.plan.step;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.job.StepSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.sql.ParameterizedSql;
import io.github.callpipe.internal.sql.ScriptSplitter;
import io.github.callpipe.internal.sql.SqlStatement;
import io.github.callpipe.internal.sql.SqlVerb;
import io.github.callpipe.internal.value.BadValueException;
import java.sql.SQLException;
import java.util.List;

/** Plans the steps that run something in the database, without running anything. */
public final class StepPlanner {
    private StepPlanner() {}

    /**
     * Plans one step.
     *
     * @param mayLackTables whether something that has not run yet may create a table that the step reads
     */
    public static ChainableStep plan(StepSpec spec, StepInputs stepInputs, boolean mayLackTables, PlanContext context)
            throws SQLException {
        if (spec instanceof CallSpec call) {
            return BuiltInFunctionCall.mayBeBuiltIn(call, context)
                    ? BuiltInFunctionCall.plan(call, stepInputs, context)
                    : CallStep.plan(call, stepInputs, context);
        } else if (spec instanceof SelectSpec select) {
            return SelectStep.plan(select, stepInputs, mayLackTables, context);
        }
        return spec instanceof ScriptSpec script
                ? ScriptStep.plan(script, stepInputs, context)
                : ScriptStep.plan((ExecuteSpec) spec, stepInputs, context);
    }

    /**
     * Refuses a step whose routine does not exist. This is the only check that is possible when the input's fields are
     * unknown.
     */
    public static void checkRoutineExists(StepSpec spec, PlanContext context) throws SQLException {
        if (spec instanceof CallSpec call
                && call.params() == null
                && !BuiltInFunctionCall.mayBeBuiltIn(call, context)) {
            new RoutineFinder(context.catalog()).findOverloads(call.routine(), call.kind());
        }
    }

    /** Runs the catalog queries that planning will need, as far as they do not depend on the input's fields. */
    public static void prefetchCatalog(StepSpec spec, PlanContext context) throws SQLException {
        if (spec instanceof CallSpec call && !BuiltInFunctionCall.mayBeBuiltIn(call, context)) {
            CallStep.prefetchCatalog(call, context);
        } else if (spec instanceof ExecuteSpec written) {
            ScriptStep.plan(written, StepInputs.ofFirstStep(List.of(), false), context);
        } else if (spec instanceof SelectSpec select) {
            ScriptRunner runner = new ScriptRunner(context);
            runner.plannedHints(SelectStep.parseOrRefuse(select.sql(), runner));
        } else if (spec instanceof ScriptSpec script && script.sql() != null) {
            // What the database says of each placeholder holds for any input whose fields may be text.
            ScriptRunner runner = new ScriptRunner(context);
            List<SqlStatement> commands = ScriptStep.parseOrRefuse(script.sql(), script.sendsWholeScript(), runner)
                    .commands();
            List<Field> fields = ParameterizedSql.namesIn(commands, runner.scripts.syntax()).stream()
                    .map(name -> new Field(name, Type.ANY))
                    .toList();
            ScriptStep.plan(script, StepInputs.ofFirstStep(fields, false), context);
        }
    }

    public static boolean isCall(String query) {
        return UserWrittenCallSql.hasCallKeyword(query);
    }

    /** Returns the statement to send for an input query, which may be a call. */
    public static String inputQuerySql(String sql, ScriptSupport scriptSupport, CatalogReader catalog)
            throws SQLException {
        if (UserWrittenCallSql.hasCallKeyword(sql)) {
            return UserWrittenCallSql.of(sql, scriptSupport, catalog).sql();
        }
        try {
            List<SqlStatement> commands = ScriptSplitter.split(sql, scriptSupport.syntax());
            if (commands.size() != 1) {
                throw JobErrors.refused(
                        Setting.QUERY,
                        " takes one statement, not " + commands.size() + ". A before-loop hook can run others first.");
            }
            SqlStatement query = commands.get(0);
            // A query that writes would be committed with the first row, so after a failure its work on the later rows
            // would be lost.
            if ((query.verb() != SqlVerb.SELECT && query.verb() != SqlVerb.OTHER)
                    || (query.startsWithAny("WITH") && query.containsPhrase("RETURNING"))) {
                throw JobErrors.refused(
                        Setting.QUERY,
                        " must not write, since its work could not be rolled back row by row. Select the rows, and change each in a step or a script.");
            }
            return query.text();
        } catch (BadValueException e) {
            throw JobErrors.refused("The query cannot run: " + e.getMessage() + ".");
        }
    }
}
