package io.github.callpipe.internal.step;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.Transactions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the database reports about a statement with placeholders, without running it.
 *
 * @param columns the result columns, or null if the database does not report them or refuses the statement
 */
record Described(@Nullable List<Field> columns, @Nullable Failure refusal) {
    /**
     * Values are written into the statement, so a column's type may depend on them. If a field has no type, as in JSON,
     * the statement is also described with a number in that field. A column whose kind differs between those
     * descriptions is left untyped too.
     */
    static Described of(BoundScript statement, Scripts scripts, PlanContext context) throws SQLException {
        List<Integer> untyped = statement.fields(Kind.ANY);
        Set<String> asked = new HashSet<>();
        List<Described> answers = new ArrayList<>();
        for (List<Integer> numbers : Stream.concat(
                        Stream.of(List.<Integer>of(), untyped), untyped.stream().map(List::of))
                .toList()) {
            for (boolean fractions : List.of(true, false)) {
                String sql = statement.sample(numbers, fractions).sent().get(0);
                if (asked.add(sql)) {
                    answers.add(context.link().remember(List.of("described", sql), () -> ask(sql, scripts, context)));
                }
                if (answers.get(answers.size() - 1).refusal() == null) {
                    break;
                }
            }
        }
        return answers.stream()
                .filter(answer -> answer.refusal() == null)
                .reduce(Described::and)
                .orElse(answers.get(0));
    }

    private static Described ask(String sql, Scripts scripts, PlanContext context) throws SQLException {
        try {
            return context.connection().transaction().trying(() -> new Described(scripts.prepare(sql), null));
        } catch (SQLException e) {
            Transactions rules = context.dialect().transactions();
            Failure failure = rules.read(e);
            if (context.link().isBroken(failure)
                    || rules.fault(failure) != Transactions.Fault.OF_ROW
                    || rules.isOfJob(failure)) {
                throw e;
            }
            return new Described(null, failure);
        }
    }

    private Described and(Described other) {
        List<Field> own = columns;
        List<Field> others = other.columns;
        if (own == null || others == null || own.size() != others.size()) {
            return new Described(null, null);
        }
        return new Described(
                IntStream.range(0, own.size())
                        .mapToObj(i ->
                                own.get(i).type().kind() == others.get(i).type().kind()
                                        ? own.get(i)
                                        : new Field(own.get(i).name(), Type.ANY))
                        .toList(),
                null);
    }

    boolean lacksTable() {
        return refusal != null && Set.of("42P01", "42S02").contains(refusal.sqlState());
    }
}
