package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.PerConnection;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.dialect.LoopProgram.Operand;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Splitter;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.value.Converter;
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
    private final Scripts scripts;
private final PerConnection<Scripts> sender;
    private final PlanContext context;
    private final List<Field> columns;
    private List<Field> fields = List.of();
    private final List<Integer> sources = new ArrayList<>();
    private final List<Field> targets = new ArrayList<>();
    private final List<Converter> converters = new ArrayList<>();

    /** Refuses a table that does not exist. */
    public TableWriter(String table, PlanContext context) throws SQLException {
        this.table = table;
        this.context = context;
        this.sender = new PerConnection<>(context.link(), context.connection()::scripts);
this.scripts = sender.get();
        Code name = new Code(table, scripts.syntax());
        if (!name.isOneName() || name.at(name.size() - 1).end() != table.length()) {
            throw Problem.refused(
                    Setting.OUT_TABLE,
                    " " + Words.quoted(table) + " is not a table name. Write table or schema.table, quoted as in SQL.");
        }
        try {
            this.columns = context.link().remember(List.of("columns", table), () -> scripts.columns(table));
        } catch (SQLException e) {
            throw Problem.refused(
                    Setting.OUT_TABLE,
                    " needs a table that exists and can be read: "
                            + context.dialect().transactions().failure(e).describe());
        }
    }

    public Hints hints() throws SQLException {
        return context.link()
                .remember(
                        List.of("insert", table),
                        () -> scripts.hints(Splitter.split("INSERT INTO " + table + " VALUES (0)", scripts.syntax())));
    }

    /** Matches each field to its column. */
    public void match(List<Field> given) {
        if (given.equals(fields)) {
            return;
        }
        fields = given;
        Stream.of(sources, targets, converters).forEach(List::clear);
        for (Field column : columns) {
            List<Integer> found = NameMatch.best(column.name(), Field.names(given)).stream()
                    .filter(i -> NameMatch.best(given.get(i).name(), Field.names(columns))
                            .contains(columns.indexOf(column)))
                    .toList();
            if (found.size() > 1) {
                throw Problem.refused(
                        "Column " + column.name() + " of " + table + " fits several fields equally well.");
            } else if (found.size() == 1) {
                sources.add(found.get(0));
                targets.add(column);
                converters.add(new Converter(
                        given.get(found.get(0)),
                        column.type(),
                        context.dialect().literals(),
                        context.spelling()));
            }
        }
        List<String> left = IntStream.range(0, given.size())
                .filter(i -> !sources.contains(i))
                .mapToObj(i -> given.get(i).name())
                .toList();
        if (sources.isEmpty()) {
            throw Problem.refused(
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
                Problem.require(
                        targets.contains(column) || !NameMatch.isTypo(column.name(), field),
                        "Column " + column.name() + " of " + table + " matches no field. Did you mean the field "
                                + field + ", which matches no column? Rename that field, or drop it in a fields step.");
            }
        }
    }

    /**
     * Inserts the rows.
     *
     * @param numbers supplies the input row number of each row, in order
     * @throws BadValue if a value does not fit its column
     */
    public void insert(Iterable<@Nullable Object[]> rows, LongSupplier numbers) throws SQLException {
        String head = head();
        StringBuilder sql = new StringBuilder();
        List<Scripts.Bound> bound = new ArrayList<>();
        for (@Nullable Object[] row : rows) {
            long number = numbers.getAsLong();
            sql.append(sql.isEmpty() ? head : ", ");
            for (int i = 0; i < sources.size(); i++) {
                Type type = targets.get(i).type();
                Object value = convert(i, row[sources.get(i)], number);
                String constant = scripts.constant(value, type);
                sql.append(i == 0 ? "(" : ", ").append(requireNonNullElse(constant, "?"));
                if (constant == null) {
                    bound.add(new Scripts.Bound(value, type));
                }
            }
            // Some databases that need bind parameters do not accept them in a multi-row INSERT.
            if (sql.append(')').length() > LoopProgram.INSERT_LENGTH || !bound.isEmpty()) {
                send(sql, bound);
            }
        }
        send(sql, bound);
    }

    private String head() {
        String quote = Syntax.nameQuote(scripts.syntax());
        return targets.stream()
                .map(column -> Quotes.name(column.name(), quote))
                .collect(joining(", ", "INSERT INTO " + table + " (", ") VALUES "));
    }

    /**
     * Returns the loop nodes that collect one row for {@link #insertInLoop}. The fields must already be matched to the
     * columns.
     */
    public List<Node> gatherInLoop(LoopBuilder loop, Inputs inputs) {
        LoopBuilder.Operands operands = loop.action(this, inputs);
        List<Operand> pieces = new ArrayList<>();
        for (int i = 0; i < sources.size(); i++) {
            int index = i;
            int field = sources.get(i);
            pieces.add(new LoopProgram.Sql(i == 0 ? "(" : ", "));
            pieces.add(operands.literal(
                    field, targets.get(i).type(), "NULL", row -> convert(index, row.values()[field], row.number())));
        }
        pieces.add(new LoopProgram.Sql(")"));
        return operands.confirming(List.of(new LoopProgram.Gather(operands.number(), pieces)));
    }

    public Node insertInLoop(LoopBuilder loop) {
        return new LoopProgram.Insert(loop.number(this), head());
    }

    /**
     * This method is synchronized because rows are prepared on one thread and replayed on another, and a converter
     * learns from the values in its column.
     */
    private synchronized @Nullable Object convert(int index, @Nullable Object value, long row) {
        try {
            return converters.get(index).convert(value, row);
        } catch (BadValue e) {
            throw e.at("column " + targets.get(index).name() + " of " + table);
        }
    }

    private void send(StringBuilder sql, List<Scripts.Bound> bound) throws SQLException {
        if (!sql.isEmpty()) {
            sender.get().run(sql.toString(), bound, context.notes());
        }
        sql.setLength(0);
        bound.clear();
    }
}
