package io.github.callpipe.internal.dialect.exasol;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.dialect.jdbc.ResultSets;
import io.github.callpipe.internal.dialect.jdbc.TextTimes;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.ValueText;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Calls Exasol routines. Arguments are written as literals, because EXECUTE SCRIPT has no syntax for placeholders. */
record ExasolCaller(Link link, Routine routine) implements Caller {
    @Override
    public Batching batching() {
        return Batching.POINTLESS;
    }

    static String statement(String call, Routine.Kind kind) {
        return kind == Routine.Kind.FUNCTION
                ? "SELECT " + call
                : "EXECUTE SCRIPT " + call.replaceFirst("\\(\\s*\\)$", "");
    }

    String sql(@Nullable Object[] arguments) {
        return statement(
                Stream.of(arguments)
                        .map(ExasolCaller::constant)
                        .collect(joining(", ", Quotes.path(routine.path()) + "(", ")")),
                routine.kind());
    }

    /** Exasol gives a backslash no special meaning in a string. */
    private static String constant(@Nullable Object value) {
        if (value == null) {
            return "NULL";
        } else if (value instanceof List<?> items) {
            return items.stream().map(ExasolCaller::constant).collect(joining(", ", "ARRAY(", ")"));
        } else if (value instanceof Boolean || (value instanceof Number number && Numbers.isFinite(number))) {
            return ValueText.of(value);
        }
        return (value instanceof LocalDate ? "DATE " : value instanceof LocalDateTime ? "TIMESTAMP " : "")
                + Quotes.name(ValueText.sql(value), "'");
    }

    @Override
    public void call(@Nullable Object[] arguments, Results results) throws SQLException {
        try (Statement statement = link.plainStatement()) {
            QueryCaller.answer(
                    statement,
                    link.execute(statement, sql(arguments)),
                    routine,
                    new ResultSets(link, new TextTimes()),
                    results);
        }
    }
}
