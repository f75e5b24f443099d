package io.github.callpipe.internal.run;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JavaValues;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Spelling;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks one value against a type, without calling any routine. */
final class ValueCheck {
    /** Matches the SQLSTATE classes for a bad value and for a violated domain constraint. */
    private static final Pattern OF_VALUE = Pattern.compile("2[23].*");

    private ValueCheck() {}

    static @Nullable String refusalOf(Object value, Type type, JobConnection connection) throws SQLException {
        Scripts scripts = connection.scripts();
        try {
            Object converted = new Converter(
                            Type.TEXT, type, connection.dialect().literals(), Spelling.UNSAID)
                    .convert(JavaValues.of(value));
            Scripts.Bound sent = converted == null ? null : scripts.inPlace(converted, type);
            String constant = sent == null ? null : scripts.constant(sent.value(), sent.type());
            return constant == null || type.sql().isEmpty()
                    ? null
                    : byCast("SELECT CAST(" + constant + " AS " + type.sql() + ")", connection);
        } catch (BadValue e) {
            return e.getMessage();
        }
    }

    /** If the database cannot cast to the type, the value is accepted here and the call decides. */
    private static @Nullable String byCast(String sql, JobConnection connection) throws SQLException {
        List<String> warnings = new ArrayList<>();
        try {
            connection.transaction().trying(() -> connection.scripts().run(sql, List.of(), warnings::add));
            // MariaDB only issues a warning for a value that it cannot cast.
            return warnings.stream().findFirst().orElse(null);
        } catch (SQLException e) {
            Failure failure = connection.dialect().transactions().failure(e);
            if (connection.link().isBroken(failure)) {
                throw e;
            }
            return OF_VALUE.matcher(failure.sqlState()).matches() ? failure.message() : null;
        }
    }
}
