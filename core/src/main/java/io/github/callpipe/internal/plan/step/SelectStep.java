package io.github.callpipe.internal.plan.step;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.ConnectionScoped;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.LoopNotPossibleException;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.plan.match.RoutineMatch;
import io.github.callpipe.internal.plan.result.ResultMapping;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.sql.SqlStatement;
import io.github.callpipe.internal.sql.SqlVerb;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.SqlTypes;
import io.github.callpipe.internal.value.ValueText;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The step that runs one statement that returns rows. */
final class SelectStep extends ResultStep {
    private final BoundScript statement;
    private final SqlStatement command;
    private final ConnectionScoped<ScriptSupport> sender;
    private final RoutineHints routineHints;

    /** The list is empty if the columns become known only with the first result. */
    private final List<Field> columns;

    private SelectStep(
            BoundScript statement,
            ScriptRunner runner,
            List<Field> columns,
            StepInputs stepInputs,
            ResultMapping output,
            NoteListener noteListener)
            throws SQLException {
        super(stepInputs, output, noteListener);
        this.statement = statement;
        this.sender = runner.sender;
        this.columns = columns;
        this.command = statement.sample().commands().get(0);
        this.routineHints = output.withResultHints(runner.plannedHints(statement.sample()));
    }

    /**
     * Plans the step.
     *
     * @param mayLackTables whether something that has not run yet may create a table that the statement reads
     */
    static SelectStep plan(SelectSpec spec, StepInputs stepInputs, boolean mayLackTables, PlanContext context)
            throws SQLException {

        ScriptRunner runner = new ScriptRunner(context);
        BoundScript statement = new BoundScript(
                parseOrRefuse(spec.sql(), runner),
                stepInputs,
                runner.scripts,
                BoundScript.StatementPurpose.SELECT,
                context);
        StatementDescription statementDescription = StatementDescription.of(statement, runner.scripts, context);
        Failure refusal = statementDescription.refusal();
        if (refusal != null && !(mayLackTables && statementDescription.isMissingTable())) {
            throw JobErrors.refused("The database refuses the statement: " + refusal.describe() + ".");
        }
        List<Field> columns = requireNonNullElse(statementDescription.columns(), List.of());
        // The output plan treats the statement as a set-returning function.
        Routine routine = new Routine(
                List.of("select"),
                Routine.Kind.FUNCTION,
                List.of(),
                SqlTypes.anonymousRowType(columns, false),
                true,
                null,
                false);
        RoutineMatch routineMatch =
                new RoutineMatch(routine, List.of(), Map.of(), 0, false, List.of(), List.of(), List.of());
        JobErrors.require(
                !routine.givesCursors(),
                "A select cannot return a cursor.",
                Setting.CALL.set("read the rows of a routine's cursor"));
        ResultMapping output = new ResultMapping(
                routineMatch,
                stepInputs.fields(),
                RoutineHints.NONE,
                spec.results(),
                null,
                listedFields(spec.results(), new RoutineFinder(context.catalog())),
                context.dialect().literals());
        return new SelectStep(statement, runner, columns, stepInputs, output, context.notes());
    }

    static ParsedScript parseOrRefuse(String sql, ScriptRunner runner) {
        ParsedScript parsedScript = ScriptStep.parseOrRefuse(sql, false, runner);
        List<SqlStatement> commands = parsedScript.commands();
        JobErrors.require(commands.size() == 1, "A select takes one statement, not " + commands.size() + ".");
        SqlStatement command = commands.get(0);
        boolean givesRows = command.verb() == SqlVerb.SELECT
                ? !command.containsPhrase("INTO") || !command.startsWithAny("SELECT")
                : command.startsWithAny("(")
                        || (command.verb() != SqlVerb.OTHER
                                && (command.containsPhrase("RETURNING") || command.containsPhrase("OUTPUT")));
        JobErrors.require(
                givesRows,
                "A select takes a statement that returns rows: a SELECT, or one with RETURNING.",
                Setting.SQL.set("run any other"));
        return parsedScript;
    }

    @Override
    public RoutineHints hints() {
        return routineHints;
    }

    /** A select is batched only as part of the whole program, which decides whether batching is possible. */
    @Override
    public BatchSupport batching() {
        return BatchSupport.POSSIBLE;
    }

    @Override
    LoopNode loopNode(LoopBuilder.OperandFactory operandFactory) {
        columns.stream().filter(column -> column.type().kind() == Kind.ANY).forEach(column -> {
            throw new LoopNotPossibleException("the type of its column " + column.name() + " depends on the row");
        });
        return new LoopProgram.QueryNode(
                operandFactory.number(),
                statement.toLoopOperands(0, operandFactory),
                columns,
                command.verb() != SqlVerb.SELECT && !command.startsWithAny("("));
    }

    @Override
    public void run(List<WorkRow> batch, BatchLimits limits, RowOutcomeListener rowOutcomeListener)
            throws SQLException {
        WorkRow row = batch.get(0);
        ParsedScript parsedScript;
        try {
            parsedScript = statement.scriptFor(row);
        } catch (BadValueException e) {
            rowOutcomeListener.failed(Failure.of(e));
            return;
        }
        try (assembler) {
            CallResultHandler callResultHandler = new PlannedColumnResults(row, rowOutcomeListener);
            sender.get()
                    .select(
                            parsedScript.sqlTexts().get(0),
                            parsedScript.boundValues().get(0),
                            callResultHandler);
            callResultHandler.done(null, new Object[0], 0);
        }
    }

    /**
     * Gives every row the columns that the step was planned with, because a column's actual name and type may depend on
     * the row's values.
     */
    private final class PlannedColumnResults extends AssemblingResults {
        private List<Field> given = List.of();

        PlannedColumnResults(WorkRow row, RowOutcomeListener rowOutcomeListener) {
            super(row, rowOutcomeListener);
        }

        @Override
        public void beginResultSet(List<Field> actual) {
            given = actual.size() == columns.size() ? actual : List.of();
            super.beginResultSet(given.isEmpty() ? actual : columns);
        }

        @Override
        public void row(@Nullable Object[] values) {
            for (int i = 0; i < given.size(); i++) {
                Kind kind = columns.get(i).type().kind();
                Object value = values[i];
                values[i] = value == null
                                || kind == Kind.ANY
                                || kind == given.get(i).type().kind()
                        ? value
                        : ValueText.parseServerText(ValueText.toSqlText(value), kind);
            }
            super.row(values);
        }
    }
}
