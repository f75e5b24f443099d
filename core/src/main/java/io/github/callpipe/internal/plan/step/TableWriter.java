package io.github.callpipe.internal.plan.step;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.ConnectionScoped;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.dialect.LoopProgram.LoopOperand;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.sql.LexicalRule;
import io.github.callpipe.internal.sql.ScriptSplitter;
import io.github.callpipe.internal.sql.SqlTokens;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Inserts rows into an existing table within the open transaction, matching fields to columns by name. */
public final class TableWriter {

    private final String table;
    private final ScriptSupport scriptSupport;
    private final ConnectionScoped<ScriptSupport> sender;
    private final PlanContext context;
    private final List<Field> columns;
    private List<Field> fields = List.of();
    private final List<Integer> sourceFieldIndexes = new ArrayList<>();
    private final List<Field> targetColumns = new ArrayList<>();
    private final List<ValueConverter> converters = new ArrayList<>();

    /** Refuses a table that does not exist. */
    public TableWriter(String table, PlanContext context) throws SQLException {
        this.table = table;
        this.context = context;
        this.sender = new ConnectionScoped<>(context.link(), context.connection()::scripts);
        this.scriptSupport = sender.get();
        SqlTokens name = new SqlTokens(table, scriptSupport.syntax());
        if (!name.isOneName() || name.at(name.size() - 1).end() != table.length()) {
            throw JobErrors.refused(
                    Setting.OUT_TABLE,
                    " " + Words.quoted(table) + " is not a table name. Write table or schema.table, quoted as in SQL.");
        }
        try {
            this.columns =
                    context.link().cachedForJob(List.of("columns", table), () -> scriptSupport.tableColumns(table));
        } catch (SQLException e) {
            throw JobErrors.refused(
                    Setting.OUT_TABLE,
                    " needs a table that exists and can be read: "
                            + context.dialect().transactions().toFailure(e).describe());
        }
    }

    public RoutineHints hints() throws SQLException {
        return context.link()
                .cachedForJob(
                        List.of("insert", table),
                        () -> scriptSupport.hints(
                                ScriptSplitter.split("INSERT INTO " + table + " VALUES (0)", scriptSupport.syntax())));
    }

    /** Matches each field to its column. */
    public void matchColumns(List<Field> given) {
        if (given.equals(fields)) {
            return;
        }
        fields = given;
        Stream.of(sourceFieldIndexes, targetColumns, converters).forEach(List::clear);
        for (Field column : columns) {
            List<Integer> found = NameMatch.bestMatches(column.name(), Field.names(given)).stream()
                    .filter(i -> NameMatch.bestMatches(given.get(i).name(), Field.names(columns))
                            .contains(columns.indexOf(column)))
                    .toList();
            if (found.size() > 1) {
                throw JobErrors.refused(
                        "Column " + column.name() + " of " + table + " fits several fields equally well.");
            } else if (found.size() == 1) {
                sourceFieldIndexes.add(found.get(0));
                targetColumns.add(column);
                converters.add(new ValueConverter(
                        given.get(found.get(0)),
                        column.type(),
                        context.dialect().literals(),
                        context.spelling()));
            }
        }
        List<String> left = IntStream.range(0, given.size())
                .filter(i -> !sourceFieldIndexes.contains(i))
                .mapToObj(i -> given.get(i).name())
                .toList();
        if (sourceFieldIndexes.isEmpty()) {
            throw JobErrors.refused(
                    table + " has no column for any of the fields " + left + ". It has " + Field.names(columns) + ".");
        } else if (!left.isEmpty()) {
            refuseSimilarNames(left);
            context.notes()
                    .accept(table + " has no column for " + String.join(", ", left) + ", which will not be stored.");
        }
    }

    /**
     * If a misspelled field was meant for a column, that column would silently get its default. Names such as updated
     * and updated_at do not count as misspellings.
     */
    private void refuseSimilarNames(List<String> unstored) {
        for (Field column : columns) {
            for (String field : unstored) {
                JobErrors.require(
                        targetColumns.contains(column) || !NameMatch.isTypo(column.name(), field),
                        "Column " + column.name() + " of " + table + " matches no field. Did you mean the field "
                                + field + ", which matches no column? Rename that field, or drop it in a fields step.");
            }
        }
    }

    /**
     * Inserts the rows.
     *
     * @param numbers supplies the input row number of each row, in order
     * @throws BadValueException if a value does not fit its column
     */
    public void insert(Iterable<@Nullable Object[]> rows, LongSupplier numbers) throws SQLException {
        String head = insertPrefix();
        StringBuilder sql = new StringBuilder();
        List<ScriptSupport.BindValue> bound = new ArrayList<>();
        for (@Nullable Object[] row : rows) {
            long number = numbers.getAsLong();
            sql.append(sql.isEmpty() ? head : ", ");
            for (int i = 0; i < sourceFieldIndexes.size(); i++) {
                Type type = targetColumns.get(i).type();
                Object value = convert(i, row[sourceFieldIndexes.get(i)], number);
                String constant = scriptSupport.toSqlLiteral(value, type);
                sql.append(i == 0 ? "(" : ", ").append(requireNonNullElse(constant, "?"));
                if (constant == null) {
                    bound.add(new ScriptSupport.BindValue(value, type));
                }
            }
            // Some databases that need bind parameters do not accept them in a multi-row INSERT.
            if (sql.append(')').length() > LoopProgram.INSERT_LENGTH_LIMIT || !bound.isEmpty()) {
                send(sql, bound);
            }
        }
        send(sql, bound);
    }

    private String insertPrefix() {
        String quote = LexicalRule.identifierQuote(scriptSupport.syntax());
        return targetColumns.stream()
                .map(column -> IdentifierQuoting.quoteName(column.name(), quote))
                .collect(joining(", ", "INSERT INTO " + table + " (", ") VALUES "));
    }

    /**
     * Returns the loop nodes that collect one row for {@link #insertInLoop}. The fields must already be matched to the
     * columns.
     */
    public List<LoopNode> gatherInLoop(LoopBuilder loop, StepInputs stepInputs) {
        LoopBuilder.OperandFactory operandFactory = loop.addAction(this, stepInputs);
        List<LoopOperand> pieces = new ArrayList<>();
        for (int i = 0; i < sourceFieldIndexes.size(); i++) {
            int index = i;
            int field = sourceFieldIndexes.get(i);
            pieces.add(new LoopProgram.SqlOperand(i == 0 ? "(" : ", "));
            pieces.add(operandFactory.fieldLiteral(
                    field,
                    targetColumns.get(i).type(),
                    "NULL",
                    row -> convert(index, row.values()[field], row.number())));
        }
        pieces.add(new LoopProgram.SqlOperand(")"));
        return operandFactory.withEchoes(List.of(new LoopProgram.CollectRowNode(operandFactory.number(), pieces)));
    }

    public LoopNode insertInLoop(LoopBuilder loop) {
        return new LoopProgram.InsertNode(loop.actionNumber(this), insertPrefix());
    }

    /**
     * This method is synchronized because rows are prepared on one thread and replayed on another, and a converter
     * learns from the values in its column.
     */
    private synchronized @Nullable Object convert(int index, @Nullable Object value, long row) {
        try {
            return converters.get(index).convert(value, row);
        } catch (BadValueException e) {
            throw e.at("column " + targetColumns.get(index).name() + " of " + table);
        }
    }

    private void send(StringBuilder sql, List<ScriptSupport.BindValue> bound) throws SQLException {
        if (!sql.isEmpty()) {
            sender.get().run(sql.toString(), bound, context.notes());
        }
        sql.setLength(0);
        bound.clear();
    }
}
