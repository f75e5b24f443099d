package io.github.callpipe.internal.dialect.exasol;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.JdbcResultReader;
import io.github.callpipe.internal.dialect.jdbc.QueryCaller;
import io.github.callpipe.internal.dialect.jdbc.TemporalsAsTextValues;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Calls Exasol routines. Arguments are written as literals, because EXECUTE SCRIPT has no syntax for placeholders. */
record ExasolCaller(TrackedConnection link, Routine routine) implements RoutineCaller {
    @Override
    public BatchSupport batching() {
        return BatchSupport.NOT_APPLICABLE;
    }

    static String statement(String call, Routine.Kind kind) {
        return kind == Routine.Kind.FUNCTION
                ? "SELECT " + call
                : "EXECUTE SCRIPT " + call.replaceFirst("\\(\\s*\\)$", "");
    }

    String sql(@Nullable Object[] arguments) {
        return statement(
                Stream.of(arguments)
                        .map(ExasolCaller::toSqlLiteral)
                        .collect(joining(", ", IdentifierQuoting.quoteQualifiedName(routine.path()) + "(", ")")),
                routine.kind());
    }

    /** Exasol gives a backslash no special meaning in a string. */
    private static String toSqlLiteral(@Nullable Object value) {
        if (value == null) {
            return "NULL";
        } else if (value instanceof List<?> items) {
            return items.stream().map(ExasolCaller::toSqlLiteral).collect(joining(", ", "ARRAY(", ")"));
        } else if (value instanceof Boolean || (value instanceof Number number && Numbers.isFinite(number))) {
            return ValueText.of(value);
        }
        return (value instanceof LocalDate ? "DATE " : value instanceof LocalDateTime ? "TIMESTAMP " : "")
                + IdentifierQuoting.quoteName(ValueText.toSqlText(value), "'");
    }

    @Override
    public void call(@Nullable Object[] arguments, CallResultHandler callResultHandler) throws SQLException {
        try (Statement statement = link.createRawStatement()) {
            QueryCaller.reportResults(
                    statement,
                    link.execute(statement, sql(arguments)),
                    routine,
                    new JdbcResultReader(link, new TemporalsAsTextValues()),
                    callResultHandler);
        }
    }
}
