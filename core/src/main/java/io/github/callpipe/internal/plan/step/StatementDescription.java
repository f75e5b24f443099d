package io.github.callpipe.internal.plan.step;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TransactionSupport;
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
record StatementDescription(
        @Nullable List<Field> columns, @Nullable Failure refusal) {
    /**
     * Values are written into the statement, so a column's type may depend on them. If a field has no type, as in JSON,
     * the statement is also described with a number in that field. A column whose kind differs between those
     * descriptions is left untyped too.
     */
    static StatementDescription of(BoundScript statement, ScriptSupport scriptSupport, PlanContext context)
            throws SQLException {
        List<Integer> untyped = statement.usedFields(Kind.ANY);
        Set<String> asked = new HashSet<>();
        List<StatementDescription> answers = new ArrayList<>();
        for (List<Integer> numbers : Stream.concat(
                        Stream.of(List.<Integer>of(), untyped), untyped.stream().map(List::of))
                .toList()) {
            for (boolean fractions : List.of(true, false)) {
                String sql = statement.sample(numbers, fractions).sqlTexts().get(0);
                if (asked.add(sql)) {
                    answers.add(context.link()
                            .cachedForJob(
                                    List.of("described", sql), () -> describeOnServer(sql, scriptSupport, context)));
                }
                if (answers.get(answers.size() - 1).refusal() == null) {
                    break;
                }
            }
        }
        return answers.stream()
                .filter(answer -> answer.refusal() == null)
                .reduce(StatementDescription::merge)
                .orElse(answers.get(0));
    }

    private static StatementDescription describeOnServer(String sql, ScriptSupport scriptSupport, PlanContext context)
            throws SQLException {
        try {
            return context.connection()
                    .transaction()
                    .runShieldingOpenTransaction(
                            () -> new StatementDescription(scriptSupport.describeStatement(sql), null));
        } catch (SQLException e) {
            TransactionSupport rules = context.dialect().transactions();
            Failure failure = rules.parseError(e);
            if (context.link().isBroken(failure)
                    || rules.classify(failure) != TransactionSupport.FailureCause.CAUSED_BY_ROW
                    || rules.isJobWideError(failure)) {
                throw e;
            }
            return new StatementDescription(null, failure);
        }
    }

    private StatementDescription merge(StatementDescription other) {
        List<Field> own = columns;
        List<Field> others = other.columns;
        if (own == null || others == null || own.size() != others.size()) {
            return new StatementDescription(null, null);
        }
        return new StatementDescription(
                IntStream.range(0, own.size())
                        .mapToObj(i ->
                                own.get(i).type().kind() == others.get(i).type().kind()
                                        ? own.get(i)
                                        : new Field(own.get(i).name(), Type.ANY))
                        .toList(),
                null);
    }

    boolean isMissingTable() {
        return refusal != null && Set.of("42P01", "42S02").contains(refusal.sqlState());
    }
}
