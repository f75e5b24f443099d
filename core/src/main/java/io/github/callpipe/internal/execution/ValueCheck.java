package io.github.callpipe.internal.execution;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JavaValues;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks one value against a type, without calling any routine. */
final class ValueCheck {
    /** Matches the SQLSTATE classes for a bad value and for a violated domain constraint. */
    private static final Pattern BAD_VALUE_SQLSTATE = Pattern.compile("2[23].*");

    private ValueCheck() {}

    static @Nullable String findRefusalReason(Object value, Type type, JobConnection connection) throws SQLException {
        ScriptSupport scriptSupport = connection.scripts();
        try {
            Object converted = new ValueConverter(
                            Type.TEXT, type, connection.dialect().literals(), InputValueFormat.UNSPECIFIED)
                    .convert(JavaValues.normalize(value));
            ScriptSupport.BindValue sent =
                    converted == null ? null : scriptSupport.bindValueForPlaceholder(converted, type);
            String constant = sent == null ? null : scriptSupport.toSqlLiteral(sent.value(), sent.type());
            return constant == null || type.sql().isEmpty()
                    ? null
                    : checkByCast("SELECT CAST(" + constant + " AS " + type.sql() + ")", connection);
        } catch (BadValueException e) {
            return e.getMessage();
        }
    }

    /** If the database cannot cast to the type, the value is accepted here and the call decides. */
    private static @Nullable String checkByCast(String sql, JobConnection connection) throws SQLException {
        List<String> warnings = new ArrayList<>();
        try {
            connection
                    .transaction()
                    .runShieldingOpenTransaction(() -> connection.scripts().run(sql, List.of(), warnings::add));
            // MariaDB only issues a warning for a value that it cannot cast.
            return warnings.stream().findFirst().orElse(null);
        } catch (SQLException e) {
            Failure failure = connection.dialect().transactions().toFailure(e);
            if (connection.link().isBroken(failure)) {
                throw e;
            }
            return BAD_VALUE_SQLSTATE.matcher(failure.sqlState()).matches() ? failure.message() : null;
        }
    }
}
