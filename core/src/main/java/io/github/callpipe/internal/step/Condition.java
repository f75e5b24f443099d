package io.github.callpipe.internal.step;

import io.github.callpipe.internal.shared.ValueText;

import io.github.callpipe.internal.dialect.PerConnection;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.dialect.LoopProgram.Operand;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Trace;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Token;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An SQL condition on a row, which the database evaluates. */
public final class Condition {
    private final Setting setting;
    private final String text;
    private final Inputs inputs;
    private final Scripts scripts;
private final PerConnection<Scripts> sender;
    private final BoundScript query;
    private final Hints hints;

    /**
     * Refuses a condition that the database would refuse.
     *
     * @param mayLackTables whether a hook that has not run yet may create a table that the condition reads
     */
    public Condition(Setting setting, String text, Inputs inputs, boolean mayLackTables, PlanContext context)
            throws SQLException {
        this.setting = setting;
        this.text = text.strip();
        this.inputs = inputs;
        ScriptRunner runner = new ScriptRunner(context);
        this.scripts = runner.scripts;
this.sender = runner.sender;
        checkIsOneExpression();
        Script script = ScriptStep.parsed(
                "SELECT CASE WHEN (" + this.text + "\n) THEN 1 ELSE 0 END" + scripts.fromNothing(), false, runner);
        BoundScript bound = bind(
                script,
                scripts.anyConstant(Type.TEXT) == null ? BoundScript.Use.TYPED_CONDITION : BoundScript.Use.CONDITION,
                context);
        Described described = Described.of(bound, scripts, context);
        if (described.refusal() != null) {
            // Some databases do not compare a date with a value that is explicitly cast to text, so the casts are
            // dropped.
            bound = bind(script, BoundScript.Use.CONDITION, context);
            described = Described.of(bound, scripts, context);
        }
        Failure refusal = described.refusal();
        if (refusal != null && !(mayLackTables && described.lacksTable())) {
            throw Problem.refused(
                    "The database refuses the ",
                    setting,
                    " condition " + Words.quoted(this.text) + ": " + refusal.describe() + "." + advice());
        }
        this.query = bound;
        this.hints = runner.plannedHints(query.sample());
    }

    private void checkIsOneExpression() {
        Code code = new Code(text, scripts.syntax());
        int depth = 0;
        for (int i = 0; i < code.size() && depth >= 0; i++) {
            Token token = code.at(i);
            depth = token.is(";") || token.sort() == Token.Sort.UNCLOSED
                    ? -1
                    : depth + (token.is("(") ? 1 : token.is(")") ? -1 : 0);
        }
        Problem.require(
                depth == 0 && code.size() > 0,
                setting,
                " takes one condition, such as :qty > 0, with all its brackets and quotes closed; not "
                        + Words.quoted(text) + ".");
    }

    private BoundScript bind(Script script, BoundScript.Use use, PlanContext context) throws SQLException {
        try {
            return new BoundScript(script, inputs, scripts, use, context);
        } catch (CallpipeException e) {
            throw Problem.refused("In the ", setting, " condition, ", e.message());
        }
    }

    /** Returns advice for the most common mistake: a field name without its colon. */
    private String advice() {
        Code code = new Code(text, scripts.syntax());
        return IntStream.range(0, code.size())
                .filter(i -> code.at(i).isName() && !code.at(i - 1).isAny(":", "."))
                .mapToObj(i -> code.at(i).content())
                .filter(name -> inputs.names().stream().anyMatch(name::equalsIgnoreCase))
                .map(name -> " A field is written with a colon, as :" + name + ".")
                .findFirst()
                .orElse("");
    }

    public Hints hints() {
        return hints;
    }

    /**
     * Evaluates the condition for a row.
     *
     * @param trace the trace to replay, or null to query the database
     */
    public boolean holds(Input row, @Nullable Trace trace, Outcomes outcomes) throws SQLException {
        if (trace != null) {
            trace.begin(this, row);
            return trace.count(this) == 1;
        }
        Script script = query.of(row);
        boolean[] truth = {false};
        sender.get().ask(script.sent().get(0), script.bound().get(0), new Results.Ignoring() {
            @Override
            public void row(@Nullable Object[] values) {
                truth[0] = values[0] instanceof Number number && number.intValue() == 1;
            }

            @Override
            public void notice(int call, String said) {
                outcomes.notice(row.number(), said);
            }
        });
        return truth[0];
    }

    /** Returns how messages refer to the condition. */
    public String place() {
        return setting.key();
    }

    /** Returns the failure of a row for which the condition is true. */
    public Failure failure(Input row) {
        String values = query.fields().stream()
                .map(field -> inputs.fields().get(field).name() + " is " + ValueText.forMessage(row.values()[field]))
                .collect(joining(", "));
        return new Failure(
                LoopProgram.FAILED_CONDITION,
                0,
                text.replaceAll("\\s+", " ") + " is true" + (values.isEmpty() ? "" : ", as " + values));
    }

    public List<Node> inLoop(LoopBuilder loop, Supplier<List<Node>> then, Supplier<List<Node>> otherwise) {
        LoopBuilder.Operands operands = loop.action(this, inputs);
        List<Operand> sql = query.inLoop(0, operands);
        return operands.admitting(List.of(new LoopProgram.If(operands.number(), sql, then.get(), otherwise.get())));
    }
}
