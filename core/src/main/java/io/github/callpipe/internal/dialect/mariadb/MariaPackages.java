package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.SqlTokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lists the routines in packages. The catalog has no rows for them, so they are parsed from each package's
 * specification.
 */
final class MariaPackages {
    private static final String QUERY =
            "SELECT ROUTINE_SCHEMA, ROUTINE_NAME, ROUTINE_DEFINITION, SQL_MODE FROM information_schema.ROUTINES WHERE ROUTINE_TYPE = 'PACKAGE'";

    private MariaPackages() {}

    static List<Routine> members(TrackedConnection link, @Nullable String name) throws SQLException {
        return link
                .query(
                        QUERY,
                        row -> members(
                                List.of(row.getString(1), row.getString(2)),
                                requireNonNullElse(row.getString(3), ""),
                                row.getString(4)))
                .stream()
                .flatMap(List::stream)
                .filter(member -> name == null || member.name().equalsIgnoreCase(name))
                .toList();
    }

    private static List<Routine> members(List<String> home, String specification, String mode) {
        List<Routine> members = new ArrayList<>();
        for (SqlTokens sqlTokens : new SqlTokens(specification, MariaDbDialect.syntax(mode)).split(";")) {
            int head = sqlTokens.find(0, "PROCEDURE", "FUNCTION");
            if (head == sqlTokens.size()) {
                continue;
            }
            List<Parameter> parameters = new ArrayList<>();
            for (SqlTokens declared : sqlTokens.listItemsAt(head + 2)) {
                parameters.add(parseParameter(parameters.size() + 1, declared, mode));
            }
            int returns = sqlTokens.find(head + 2, "RETURN", "RETURNS");
            members.add(new Routine(
                    List.of(home.get(0), home.get(1), sqlTokens.at(head + 1).unquotedText()),
                    sqlTokens.at(head).is("FUNCTION") ? Routine.Kind.FUNCTION : Routine.Kind.PROCEDURE,
                    parameters,
                    returns == sqlTokens.size()
                            ? null
                            : parseType(sqlTokens.slice(returns + 1, sqlTokens.size()), mode),
                    false,
                    null,
                    false));
        }
        return members;
    }

    /** The direction follows the name in Oracle's syntax, and comes before it in MariaDB's own. */
    private static Parameter parseParameter(int position, SqlTokens sqlTokens, String mode) {
        int at = 0;
        String name = null;
        boolean in = false;
        boolean out = false;
        for (; sqlTokens.at(at).isAny("IN", "OUT", "INOUT", "NOCOPY") || name == null; at++) {
            in |= sqlTokens.at(at).isAny("IN", "INOUT");
            out |= sqlTokens.at(at).isAny("OUT", "INOUT");
            name = sqlTokens.at(at).isAny("IN", "OUT", "INOUT", "NOCOPY")
                    ? name
                    : sqlTokens.at(at).unquotedText();
        }
        return new Parameter(
                position,
                name,
                !out ? Direction.IN : in ? Direction.INOUT : Direction.OUT,
                parseType(sqlTokens.slice(at, sqlTokens.size()), mode));
    }

    /** Parses a type as it is written in a routine's source. */
    static Type parseType(SqlTokens sqlTokens, String mode) {
        if (MariaAnchoredTypeResolver.isAnchored(sqlTokens.text())) {
            return Type.of(Kind.OTHER, sqlTokens.text());
        }
        String name = Words.lower(sqlTokens
                        .slice(
                                0,
                                sqlTokens.find(
                                        0,
                                        "DEFAULT",
                                        ":",
                                        "CHARSET",
                                        "COLLATE",
                                        "DETERMINISTIC",
                                        "COMMENT",
                                        "SQL",
                                        "READS",
                                        "MODIFIES"))
                        .text())
                .replaceFirst("\\s+(character set .*|no|not|contains)$", "");
        if (mode.contains("ORACLE")) {
            name = name.replaceFirst("^number$", "double")
                    .replaceFirst("^number", "decimal")
                    .replaceFirst("^varchar2", "varchar")
                    .replaceFirst("^raw", "varbinary")
                    .replaceFirst("^clob$", "longtext")
                    .replaceFirst("^blob$", "longblob")
                    .replaceFirst("^date$", "datetime");
        }
        return MariaTypes.parseOrOther(name.replaceFirst("^(decimal|dec|numeric)$", "decimal(10,0)"), null);
    }
}
