package io.github.callpipe.internal.plan.step;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.ConnectionScoped;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.LoopProgram.LoopOperand;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.RowTrace;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.sql.SqlToken;
import io.github.callpipe.internal.sql.SqlTokens;
import io.github.callpipe.internal.value.ValueText;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An SQL condition on a row, which the database evaluates. */
public final class SqlCondition {
    private final Setting setting;
    private final String text;
    private final StepInputs stepInputs;
    private final ScriptSupport scriptSupport;
    private final ConnectionScoped<ScriptSupport> sender;
    private final BoundScript query;
    private final RoutineHints routineHints;

    /**
     * Refuses a condition that the database would refuse.
     *
     * @param mayLackTables whether a hook that has not run yet may create a table that the condition reads
     */
    public SqlCondition(Setting setting, String text, StepInputs stepInputs, boolean mayLackTables, PlanContext context)
            throws SQLException {
        this.setting = setting;
        this.text = text.strip();
        this.stepInputs = stepInputs;
        ScriptRunner runner = new ScriptRunner(context);
        this.scriptSupport = runner.scripts;
        this.sender = runner.sender;
        checkIsOneExpression();
        ParsedScript parsedScript = ScriptStep.parseOrRefuse(
                "SELECT CASE WHEN (" + this.text + "\n) THEN 1 ELSE 0 END" + scriptSupport.dummyFromClause(),
                false,
                runner);
        BoundScript bound = bind(
                parsedScript,
                scriptSupport.sampleSqlLiteral(Type.TEXT) == null
                        ? BoundScript.StatementPurpose.TYPED_CONDITION
                        : BoundScript.StatementPurpose.CONDITION,
                context);
        StatementDescription statementDescription = StatementDescription.of(bound, scriptSupport, context);
        if (statementDescription.refusal() != null) {
            // Some databases do not compare a date with a value that is explicitly cast to text, so the casts are
            // dropped.
            bound = bind(parsedScript, BoundScript.StatementPurpose.CONDITION, context);
            statementDescription = StatementDescription.of(bound, scriptSupport, context);
        }
        Failure refusal = statementDescription.refusal();
        if (refusal != null && !(mayLackTables && statementDescription.isMissingTable())) {
            throw JobErrors.refused(
                    "The database refuses the ",
                    setting,
                    " condition " + Words.quoted(this.text) + ": " + refusal.describe() + "." + missingColonAdvice());
        }
        this.query = bound;
        this.routineHints = runner.plannedHints(query.sample());
    }

    private void checkIsOneExpression() {
        SqlTokens sqlTokens = new SqlTokens(text, scriptSupport.syntax());
        int depth = 0;
        for (int i = 0; i < sqlTokens.size() && depth >= 0; i++) {
            SqlToken sqlToken = sqlTokens.at(i);
            depth = sqlToken.is(";") || sqlToken.kind() == SqlToken.SqlTokenKind.UNCLOSED
                    ? -1
                    : depth + (sqlToken.is("(") ? 1 : sqlToken.is(")") ? -1 : 0);
        }
        JobErrors.require(
                depth == 0 && sqlTokens.size() > 0,
                setting,
                " takes one condition, such as :qty > 0, with all its brackets and quotes closed; not "
                        + Words.quoted(text) + ".");
    }

    private BoundScript bind(
            ParsedScript parsedScript, BoundScript.StatementPurpose statementPurpose, PlanContext context)
            throws SQLException {
        try {
            return new BoundScript(parsedScript, stepInputs, scriptSupport, statementPurpose, context);
        } catch (CallpipeException e) {
            throw JobErrors.refused("In the ", setting, " condition, ", e.message());
        }
    }

    /** Returns advice for the most common mistake: a field name without its colon. */
    private String missingColonAdvice() {
        SqlTokens sqlTokens = new SqlTokens(text, scriptSupport.syntax());
        return IntStream.range(0, sqlTokens.size())
                .filter(i -> sqlTokens.at(i).isName() && !sqlTokens.at(i - 1).isAny(":", "."))
                .mapToObj(i -> sqlTokens.at(i).unquotedText())
                .filter(name -> stepInputs.names().stream().anyMatch(name::equalsIgnoreCase))
                .map(name -> " A field is written with a colon, as :" + name + ".")
                .findFirst()
                .orElse("");
    }

    public RoutineHints hints() {
        return routineHints;
    }

    /**
     * Evaluates the condition for a row.
     *
     * @param rowTrace the trace to replay, or null to query the database
     */
    public boolean isTrueFor(WorkRow row, @Nullable RowTrace rowTrace, RowOutcomeListener rowOutcomeListener)
            throws SQLException {
        if (rowTrace != null) {
            rowTrace.beginAction(this, row);
            return rowTrace.replayCount(this) == 1;
        }
        ParsedScript parsedScript = query.scriptFor(row);
        boolean[] truth = {false};
        sender.get()
                .selectSingleRow(
                        parsedScript.sqlTexts().get(0),
                        parsedScript.boundValues().get(0),
                        new CallResultHandler.NoOpResultHandler() {
                            @Override
                            public void row(@Nullable Object[] values) {
                                truth[0] = values[0] instanceof Number number && number.intValue() == 1;
                            }

                            @Override
                            public void notice(int call, String said) {
                                rowOutcomeListener.notice(row.number(), said);
                            }
                        });
        return truth[0];
    }

    /** Returns how messages refer to the condition. */
    public String label() {
        return setting.key();
    }

    /** Returns the failure of a row for which the condition is true. */
    public Failure failureFor(WorkRow row) {
        String values = query.usedFields().stream()
                .map(field ->
                        stepInputs.fields().get(field).name() + " is " + ValueText.forMessage(row.values()[field]))
                .collect(joining(", "));
        return new Failure(
                LoopProgram.FAILED_CONDITION_STATE,
                0,
                text.replaceAll("\\s+", " ") + " is true" + (values.isEmpty() ? "" : ", as " + values));
    }

    public List<LoopNode> toLoopNodes(
            LoopBuilder loop, Supplier<List<LoopNode>> then, Supplier<List<LoopNode>> otherwise) {
        LoopBuilder.OperandFactory operandFactory = loop.addAction(this, stepInputs);
        List<LoopOperand> sql = query.toLoopOperands(0, operandFactory);
        return operandFactory.withValueChecks(
                List.of(new LoopProgram.IfNode(operandFactory.number(), sql, then.get(), otherwise.get())));
    }
}
