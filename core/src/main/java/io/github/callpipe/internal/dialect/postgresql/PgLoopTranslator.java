package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.LoopProgram.LoopOperand;
import io.github.callpipe.internal.dialect.LoopProgram.LoopVariable;
import io.github.callpipe.internal.dialect.ServerLoopSupport.ActionEvent;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiteralScanner;
import io.github.callpipe.internal.dialect.postgresql.text.PgServerCastRules;
import io.github.callpipe.internal.dialect.postgresql.text.PgTextCodec;
import io.github.callpipe.internal.value.SqlTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Translates a row program to PL/pgSQL, and reads its report. Each item of the report begins with the number of
 * an action: {@code 3+12} is a count, {@code 3:0(…)} the value of variable 0, and {@code 3=(…)} the values of a call.
 * The rows of a query come between {@code 3[} and {@code 3.}.
 */
final class PgLoopTranslator {
    /** These settings are restored between round trips, so that no step sees what the previous step has set. */
    private static final String CURRENT_STYLES_SQL =
            "(pg_catalog.current_setting('DateStyle') || pg_catalog.current_setting('array_nulls'))";

    private static final String RAISE_ABANDONED = "RAISE SQLSTATE '" + LoopProgram.ABANDONED_STATE + "'; ";

    final String sql;

    /** These are the user's statements, with NULL in place of their values. */
    final List<String> userStatements = new ArrayList<>();

    private final LoopProgram program;
    private final Set<String> declarations = new LinkedHashSet<>();
    private final Map<Integer, PgCallSql> callByAction = new HashMap<>();

    private boolean hasEarlierStep;

    PgLoopTranslator(LoopProgram program) {
        this.program = program;
        program.variables().forEach(loopVariable -> declarations.add(loopVariable.name() + " text; "));
        String body = write(program.nodes());
        this.sql = "DECLARE counted bigint; " + String.join("", declarations) + "BEGIN " + body + "item := '.'; END;";
    }

    private String write(List<LoopNode> nodes) {
        return nodes.stream().map(this::write).collect(joining());
    }

    private String write(LoopNode node) {
        if (node instanceof LoopProgram.CallNode callNode) {
            return restoreStylesSql() + writeCall(callNode);
        } else if (node instanceof LoopProgram.QueryNode queryNode) {
            return restoreStylesSql() + writeQuery(queryNode);
        } else if (node instanceof LoopProgram.UpdateNode updateNode) {
            return restoreStylesSql()
                    + executeAndReportCountSql(updateNode.action(), rememberAndBuildSql(updateNode.sql()))
                    + program.variablesOf(updateNode.action()).stream()
                            .filter(count -> count.member() == updateNode.member())
                            .map(count -> count.name() + " := " + count.name() + "::bigint + counted; ")
                            .collect(joining());
        } else if (node instanceof LoopProgram.IfNode test) {
            return restoreStylesSql() + "EXECUTE " + rememberAndBuildSql(test.sql()) + " INTO counted; "
                    + reportCountSql(test.action()) + "IF counted = 1 THEN " + write(test.then()) + "ELSE "
                    + write(test.otherwise()) + "END IF; ";
        } else if (node instanceof LoopProgram.ForEachNode each) {
            String index = "i" + each.action();
            return "FOR " + index + " IN 1 .. GREATEST(" + rowCountVariable(each.action())
                    + (each.padsEmptyResult() ? ", 1" : "")
                    + ") LOOP "
                    + forVariables(
                            each.action(),
                            loopVariable -> loopVariable.name() + " := " + valuesArrayVariable(loopVariable) + "["
                                    + index + "]; ")
                    + write(each.body()) + "END LOOP; ";
        } else if (node instanceof LoopProgram.FailIfEmptyNode check) {
            return "IF " + rowCountVariable(check.action()) + " = 0 THEN RAISE SQLSTATE '" + LoopProgram.NO_DATA_STATE
                    + "'; END IF; ";
        } else if (node instanceof LoopProgram.ReportVariableNode reportVariableNode) {
            return PgBatchBlock.appendSql("'" + reportVariableNode.action() + ":" + reportVariableNode.variable()
                    + "' || ROW("
                    + program.variables().get(reportVariableNode.variable()).name() + ")::text");
        } else if (node instanceof LoopProgram.ResetResultNode resetResultNode) {
            return resetRows(resetResultNode.action(), 1)
                    + forVariables(
                            resetResultNode.action(),
                            loopVariable ->
                                    loopVariable.name() + (resetResultNode.zeros() ? " := '0'; " : " := NULL; "));
        } else if (node instanceof LoopProgram.CollectRowNode collectRowNode) {
            declarations.add("gathered text; ");
            return "gathered := pg_catalog.concat(gathered || ', ', " + concatSql(collectRowNode.row()) + "); ";
        } else if (node instanceof LoopProgram.InsertNode insertNode) {
            return "IF gathered IS NOT NULL THEN " + abandonIfBadValueSql(insertNode.action()) + restoreStylesSql()
                    + executeAndReportCountSql(
                            insertNode.action(), PostgresDialect.stringLiteral(insertNode.head()) + " || gathered")
                    + "END IF; ";
        }
        return node instanceof LoopProgram.AbandonIfBadValueNode abandonIfBadValueNode
                ? abandonIfBadValueSql(abandonIfBadValueNode.action())
                : "RAISE SQLSTATE '" + LoopProgram.FAILED_CONDITION_STATE + "'; ";
    }

    /** Returns SQL that restores the output settings between two steps, as would happen between two round trips. */
    private String restoreStylesSql() {
        boolean needed = hasEarlierStep;
        hasEarlierStep = true;
        if (needed) {
            declarations.add("styles text := " + CURRENT_STYLES_SQL + "; ");
        }
        return needed
                ? "IF " + CURRENT_STYLES_SQL + " <> styles THEN " + PgBatchBlock.RESTORE_STYLES_MARKER + "END IF; "
                : "";
    }

    private static String abandonIfBadValueSql(int action) {
        return "IF " + action + " = ANY (" + PgBatchBlock.argumentSql(0) + "::int[]) THEN " + RAISE_ABANDONED
                + "END IF; ";
    }

    private static String executeAndReportCountSql(int action, String statement) {
        return "EXECUTE " + statement + "; GET DIAGNOSTICS counted = ROW_COUNT; " + reportCountSql(action);
    }

    private static String reportCountSql(int action) {
        return PgBatchBlock.appendSql("'" + action + "+' || counted::text");
    }

    private String writeCall(LoopProgram.CallNode node) {
        int action = node.action();
        PgCallSql call = new PgCallSql(node.invocation());
        callByAction.put(action, call);
        IntFunction<String> texts = index -> operandSql(node.arguments().get(index));
        if (call.isProcedure()) {
            return call.procedureCallBlock(texts, values -> reportAndStoreSql(action, call, values));
        }
        if (call.recordFields.isEmpty()) {
            return loadSlotsSql(node) + "PERFORM " + callInQuerySql(call, node) + "; "
                    + reportAndStoreSql(action, call, List.of());
        }
        Type first = call.recordFields.get(0).type();
        // An assignment is several times as fast as a query, but would convert a value whose type differs from the
        // variable's.
        if (call.recordFields.size() == 1
                && !call.returnsRows
                && !call.routine.declared()
                && !first.sql().isEmpty()
                && first.kind() != Kind.OTHER
                && first.kind() != Kind.COMPOSITE) {
            return "DECLARE given " + first.sql() + " := "
                    + call.callExpression(parameter -> call.argumentSql(parameter, texts)) + "; BEGIN "
                    + reportAndStoreSql(action, call, List.of("given")) + "END; ";
        }
        String made = callInQuerySql(call, node);
        List<String> names = columnAliases(call.recordFields);
        String query = call.returnsRecord()
                ? "SELECT * FROM " + made + " callpipe_call (" + String.join(", ", names) + ")"
                : "SELECT " + made + " AS c0";
        return "DECLARE given record; BEGIN " + loadSlotsSql(node)
                + rowLoopSql(
                        action,
                        call,
                        "given IN " + query,
                        names.stream().map(name -> "given." + name).toList()) + "END; ";
    }

    private static String loadSlotsSql(LoopProgram.CallNode node) {
        return node.arguments().stream()
                .map(operand -> operand instanceof LoopProgram.SlotOperand slot
                        ? PgBatchBlock.loadArgumentSql(slot.index())
                        : "")
                .collect(joining());
    }

    /** Returns the call for use in a query that follows {@link #loadSlotsSql}. */
    private static String callInQuerySql(PgCallSql call, LoopProgram.CallNode node) {
        IntFunction<String> texts = index -> node.arguments().get(index) instanceof LoopProgram.SlotOperand slot
                ? PgBatchBlock.argumentVariable(slot.index())
                : operandSql(node.arguments().get(index));
        return call.callExpression(parameter -> call.argumentSql(parameter, texts));
    }

    /** Whether a literal is an integer or has a fraction depends on the row, so exact numbers are read as text. */
    private String writeQuery(LoopProgram.QueryNode node) {
        Routine rows = new Routine(
                List.of("query"),
                Routine.Kind.FUNCTION,
                List.of(),
                SqlTypes.anonymousRowType(node.columns(), false),
                true,
                null,
                false);
        PgCallSql call = new PgCallSql(new CallShape(rows, List.of(), RoutineHints.NONE, List.of()));
        callByAction.put(node.action(), call);
        List<String> names = columnAliases(node.columns());
        StringBuilder variables = new StringBuilder();
        for (int i = 0; i < names.size(); i++) {
            Type type = node.columns().get(i).type();
            boolean asText = type instanceof Type.Whole
                    || (type instanceof Type.Fractional && type.kind() == Kind.DECIMAL)
                    || type.names().base().equals("void");
            variables
                    .append(names.get(i))
                    .append(' ')
                    .append(asText ? "text" : type.sql())
                    .append("; ");
        }
        return "DECLARE " + variables + "BEGIN "
                + rowLoopSql(
                        node.action(),
                        call,
                        String.join(", ", names) + " IN EXECUTE " + rememberAndBuildSql(node.sql()),
                        names)
                + "END; ";
    }

    private static List<String> columnAliases(List<Field> members) {
        return IntStream.range(0, members.size()).mapToObj(i -> "c" + i).toList();
    }

    private String rowLoopSql(int action, PgCallSql call, String head, List<String> values) {
        String loop = "FOR " + head + " LOOP " + reportAndStoreSql(action, call, values) + "END LOOP; ";
        return call.returnsRows
                ? resetRows(action, 0)
                        + PgBatchBlock.appendSql("'" + action + "['")
                        + loop
                        + PgBatchBlock.appendSql("'" + action + ".'")
                : loop;
    }

    /** Returns SQL that reports a row or a call's values, and stores the values that later steps need. */
    private String reportAndStoreSql(int action, PgCallSql call, List<String> values) {
        if (values.isEmpty()) {
            return PgBatchBlock.appendSql("'" + action + "='");
        }
        String item = "'" + action + (call.returnsRows ? "" : "=") + "' || "
                + (call.dependsOnOutputSettings
                        ? PgFormatSettings.withExactOutputSettings(call.recordTextSql(values))
                        : call.recordTextSql(values));
        String report =
                call.hasShortResult() && program.nodes().stream().noneMatch(LoopProgram.ForEachNode.class::isInstance)
                        ? PgBatchBlock.appendSql(item)
                        : "item := " + item + "; " + PgBatchBlock.appendItemSql();
        return report
                + (call.returnsRows ? rowCountVariable(action) + " := " + rowCountVariable(action) + " + 1; " : "")
                + forVariables(action, loopVariable -> {
                    String member = values.get(loopVariable.member());
                    String value = loopVariable.attribute() < 0
                            ? member
                            : "(" + member + ")."
                                    + PostgresDialect.quoteName(call.recordFields
                                            .get(loopVariable.member())
                                            .type()
                                            .attributes()
                                            .get(loopVariable.attribute())
                                            .name());
                    // A cast to text does not always match the type's own output. For example, it trims a char.
                    String printed = "pg_catalog.concat(" + value + ")";
                    String text = loopVariable.type() instanceof Type.Whole
                            ? value + "::text"
                            : "CASE WHEN pg_catalog.num_nulls(" + value + ") = 0 THEN "
                                    + (PgFormatSettings.affectsTextOf(loopVariable.type())
                                            ? PgFormatSettings.withExactOutputSettings(printed)
                                            : printed)
                                    + " END";
                    return call.returnsRows
                            ? valuesArrayVariable(loopVariable) + " := pg_catalog.array_append("
                                    + valuesArrayVariable(loopVariable) + ", " + text + "); "
                            : loopVariable.name() + " := " + text + "; ";
                });
    }

    private String resetRows(int action, int count) {
        return callByAction.containsKey(action) && callByAction.get(action).returnsRows
                ? rowCountVariable(action) + " := " + count + "; "
                        + forVariables(action, loopVariable -> valuesArrayVariable(loopVariable) + " := '{}'; ")
                : "";
    }

    private String rowCountVariable(int action) {
        declarations.add("n" + action + " int; ");
        return "n" + action;
    }

    /** Returns the name of the array that holds a variable's values, one for each row. */
    private String valuesArrayVariable(LoopVariable loopVariable) {
        declarations.add("all_" + loopVariable.name() + " text[]; ");
        return "all_" + loopVariable.name();
    }

    private String forVariables(int action, Function<LoopVariable, String> statement) {
        return program.variablesOf(action).stream().map(statement).collect(joining());
    }

    private String rememberAndBuildSql(List<LoopOperand> pieces) {
        userStatements.add(pieces.stream()
                .map(piece -> piece instanceof LoopProgram.SqlOperand plain ? plain.text() : " NULL ")
                .collect(joining()));
        return concatSql(pieces);
    }

    private static String concatSql(List<LoopOperand> pieces) {
        return pieces.stream().map(PgLoopTranslator::operandSql).collect(joining(" || "));
    }

    private static String operandSql(LoopOperand loopOperand) {
        if (loopOperand instanceof LoopProgram.SlotOperand slotOperand) {
            return PgBatchBlock.argumentSql(slotOperand.index());
        } else if (loopOperand instanceof LoopProgram.VariableOperand variableOperand) {
            return PgServerCastRules.checkedValueSql(variableOperand);
        } else if (loopOperand instanceof LoopProgram.LiteralOperand literalOperand) {
            return "COALESCE(" + literalSql(literalOperand.value()) + ", "
                    + PostgresDialect.stringLiteral(literalOperand.ifNull()) + ")";
        }
        return PostgresDialect.stringLiteral(((LoopProgram.SqlOperand) loopOperand).text());
    }

    /**
     * Returns SQL that writes a variable's value as a literal. Text reaches a statement only in quotes, or through a
     * cast that accepts only a number or a boolean.
     */
    private static String literalSql(LoopProgram.VariableOperand variableOperand) {
        Type type = variableOperand.type();
        if (PgServerLoopSupport.isWrittenWithoutQuotes(type)) {
            String bare = "'(' || " + operandSql(variableOperand)
                    + (type.kind() == Kind.BOOLEAN ? "::boolean" : "::numeric") + "::text || ')'";
            // NaN and the infinities need their quotes.
            return type.kind() != Kind.DECIMAL
                    ? bare
                    : "CASE WHEN " + operandSql(variableOperand) + " ~ '[0-9]' THEN " + bare
                            + " ELSE '(' || pg_catalog.quote_literal(" + operandSql(variableOperand)
                            + ") || '::numeric)' END";
        }
        String quoted = "pg_catalog.quote_literal(" + operandSql(variableOperand) + ")";
        return PgScripts.needsCast(type)
                ? "'(' || " + quoted + " || " + PostgresDialect.stringLiteral("::" + type.sql() + ")")
                : quoted;
    }

    /** Reads the report item at the scanner's position. */
    ActionEvent readEvent(PgLiteralScanner items) {
        int action = (int) items.readNumber();
        if (items.skip('+')) {
            return ActionEvent.count(action, items.readNumber());
        } else if (items.skip(':')) {
            Type type = program.variables().get((int) items.readNumber()).type();
            @Nullable Object[] value = {PgTextCodec.read(items.readRecord().get(0), type)};
            return new ActionEvent(action, true, callResultHandler -> callResultHandler.row(value));
        }
        PgCallSql call = requireNonNull(callByAction.get(action));
        if (items.skip('[')) {
            return new ActionEvent(action, false, call::beginRows);
        } else if (items.skip('.')) {
            return new ActionEvent(action, true, callResultHandler -> call.endRows(false, 0, callResultHandler));
        }
        boolean ends = items.skip('=');
        @Nullable Object[] values = call.readRecord(items);
        return new ActionEvent(
                action,
                ends,
                ends
                        ? callResultHandler -> call.reportValues(values, callResultHandler)
                        : callResultHandler -> callResultHandler.row(values));
    }
}
