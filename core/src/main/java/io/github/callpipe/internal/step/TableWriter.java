package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.plan.NameMatch;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Quotes;
import io.github.callpipe.internal.sql.Splitter;
import io.github.callpipe.internal.value.BadValue;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.Type;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Inserts rows into an existing table, by column name, in the open transaction. */
public final class TableWriter {
    /** A statement takes no further row once it is this long. */
    private static final int STATEMENT_LENGTH = 200_000;

    private final String table;
    private final Scripts scripts;
    private final Setting setting;
    private final List<Field> columns;
    private List<Field> fields = List.of();
    private final List<Integer> sources = new ArrayList<>();
    private final List<Field> targets = new ArrayList<>();
    private final List<Converter> converters = new ArrayList<>();

    /** Refuses a table that is not there. */
    public TableWriter(String table, Setting setting) throws SQLException {
        this.table = table;
        this.setting = setting;
        this.scripts = setting.dialect().scripts(setting.link());
        Code name = new Code(table, scripts.syntax());
        if (!name.isOneName() || name.at(name.size() - 1).end() != table.length()) {
            throw Problem.refused("--out-table " + Words.quoted(table)
                    + " is no table's name. Write table or schema.table, quoted as in SQL.");
        }
        try {
            this.columns = scripts.columns(table);
        } catch (SQLException e) {
            throw Problem.refused("--out-table needs a table that exists and can be read: "
                    + setting.dialect().transactions().failure(e).describe());
        }
    }

    public Signs signs() throws SQLException {
        return scripts.signs(Splitter.split("INSERT INTO " + table + " VALUES (0)", scripts.syntax()));
    }

    /** Gives each field its column. */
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
                        given.get(found.get(0)).type(),
                        column.type(),
                        setting.dialect().literals(),
                        setting.spelling()));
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
            setting.notes()
                    .accept(table + " has no column for " + String.join(", ", left) + ", which will not be stored.");
        }
    }

    /**
     * @param numbers gives each row's place in the input, in turn
     * @throws BadValue if a value does not fit its column
     */
    public void insert(Iterable<@Nullable Object[]> rows, LongSupplier numbers) throws SQLException {
        String quote = Quotes.of(scripts.syntax());
        String head = targets.stream()
                .map(column -> Quotes.name(column.name(), quote))
                .collect(joining(", ", "INSERT INTO " + table + " (", ") VALUES "));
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
            // Not every database that needs question marks takes several rows of them.
            if (sql.append(')').length() > STATEMENT_LENGTH || !bound.isEmpty()) {
                send(sql, bound);
            }
        }
        send(sql, bound);
    }

    private @Nullable Object convert(int index, @Nullable Object value, long row) {
        try {
            return converters.get(index).convert(value, row);
        } catch (BadValue e) {
            throw e.at("column " + targets.get(index).name() + " of " + table);
        }
    }

    private void send(StringBuilder sql, List<Scripts.Bound> bound) throws SQLException {
        if (!sql.isEmpty()) {
            scripts.run(sql.toString(), bound, setting.notes());
        }
        sql.setLength(0);
        bound.clear();
    }
}
