package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.PerConnection;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.job.SelectSpec;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Obstacle;
import io.github.callpipe.internal.plan.Match;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.result.OutputPlan;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.SqlTypes;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Verb;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The step that runs one statement that returns rows. */
final class SelectStep extends ResultStep {
    private final BoundScript statement;
    private final Command command;
    private final PerConnection<Scripts> sender;
    private final Hints hints;

    /** The list is empty if the columns become known only with the first result. */
    private final List<Field> columns;

    private SelectStep(
            BoundScript statement,
            ScriptRunner runner,
            List<Field> columns,
            Inputs inputs,
            OutputPlan output,
            Notes notes)
            throws SQLException {
        super(inputs, output, notes);
        this.statement = statement;
        this.sender = runner.sender;
        this.columns = columns;
        this.command = statement.sample().commands().get(0);
        this.hints = output.withChecks(runner.plannedHints(statement.sample()));
    }

    /**
     * Plans the step.
     *
     * @param mayLackTables whether something that has not run yet may create a table that the statement reads
     */
    static SelectStep plan(SelectSpec spec, Inputs inputs, boolean mayLackTables, PlanContext context)
            throws SQLException {

        ScriptRunner runner = new ScriptRunner(context);
        BoundScript statement =
                new BoundScript(parsed(spec.sql(), runner), inputs, runner.scripts, BoundScript.Use.SELECT, context);
        Described described = Described.of(statement, runner.scripts, context);
        Failure refusal = described.refusal();
        if (refusal != null && !(mayLackTables && described.lacksTable())) {
            throw Problem.refused("The database refuses the statement: " + refusal.describe() + ".");
        }
        List<Field> columns = requireNonNullElse(described.columns(), List.of());
        // The output plan treats the statement as a set-returning function.
        Routine routine = new Routine(
                List.of("select"), Routine.Kind.FUNCTION, List.of(), SqlTypes.table(columns, false), true, null, false);
        Match match = new Match(routine, List.of(), Map.of(), 0, false, List.of(), List.of(), List.of());
        Problem.require(
                !routine.givesCursors(),
                "A select cannot return a cursor.",
                Setting.CALL.set("read the rows of a routine's cursor"));
        OutputPlan output = new OutputPlan(
                match,
                inputs.fields(),
                Hints.NONE,
                spec.results(),
                null,
                listed(spec.results(), new RoutineFinder(context.catalog())),
                context.dialect().literals());
        return new SelectStep(statement, runner, columns, inputs, output, context.notes());
    }

    static Script parsed(String sql, ScriptRunner runner) {
        Script script = ScriptStep.parsed(sql, false, runner);
        List<Command> commands = script.commands();
        Problem.require(commands.size() == 1, "A select takes one statement, not " + commands.size() + ".");
        Command command = commands.get(0);
        boolean givesRows = command.verb() == Verb.SELECT
                ? !command.has("INTO") || !command.starts("SELECT")
                : command.starts("(")
                        || (command.verb() != Verb.OTHER && (command.has("RETURNING") || command.has("OUTPUT")));
        Problem.require(
                givesRows,
                "A select takes a statement that returns rows: a SELECT, or one with RETURNING.",
                Setting.SQL.set("run any other"));
        return script;
    }

    @Override
    public Hints hints() {
        return hints;
    }

    /** A select is batched only as part of the whole program, which decides whether batching is possible. */
    @Override
    public Batching batching() {
        return Batching.POSSIBLE;
    }

    @Override
    Node node(LoopBuilder.Operands operands) {
        columns.stream().filter(column -> column.type().kind() == Kind.ANY).forEach(column -> {
            throw new Obstacle("the type of its column " + column.name() + " depends on the row");
        });
        return new LoopProgram.Query(
                operands.number(),
                statement.inLoop(0, operands),
                columns,
                command.verb() != Verb.SELECT && !command.starts("("));
    }

    @Override
    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
        Input row = batch.get(0);
        Script script;
        try {
            script = statement.of(row);
        } catch (BadValue e) {
            outcomes.failed(Failure.of(e));
            return;
        }
        try (assembler) {
            Results results = new AsDescribed(row, outcomes);
            sender.get().select(script.sent().get(0), script.bound().get(0), results);
            results.done(null, new Object[0], 0);
        }
    }

    /**
     * Gives every row the columns that the step was planned with, because a column's actual name and type may depend on
     * the row's values.
     */
    private final class AsDescribed extends Assembling {
        private List<Field> given = List.of();

        AsDescribed(Input row, Outcomes outcomes) {
            super(row, outcomes);
        }

        @Override
        public void set(List<Field> actual) {
            given = actual.size() == columns.size() ? actual : List.of();
            super.set(given.isEmpty() ? actual : columns);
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
                        : ValueText.read(ValueText.sql(value), kind);
            }
            super.row(values);
        }
    }
}
