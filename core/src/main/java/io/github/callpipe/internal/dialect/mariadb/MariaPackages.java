package io.github.callpipe.internal.dialect.mariadb;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.Code;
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

    static List<Routine> members(Link link, @Nullable String name) throws SQLException {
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
        for (Code code : new Code(specification, MariaDbDialect.syntax(mode)).split(";")) {
            int head = code.find(0, "PROCEDURE", "FUNCTION");
            if (head == code.size()) {
                continue;
            }
            List<Parameter> parameters = new ArrayList<>();
            for (Code declared : code.list(head + 2)) {
                parameters.add(parameter(parameters.size() + 1, declared, mode));
            }
            int returns = code.find(head + 2, "RETURN", "RETURNS");
            members.add(new Routine(
                    List.of(home.get(0), home.get(1), code.at(head + 1).content()),
                    code.at(head).is("FUNCTION") ? Routine.Kind.FUNCTION : Routine.Kind.PROCEDURE,
                    parameters,
                    returns == code.size() ? null : type(code.part(returns + 1, code.size()), mode),
                    false,
                    null,
                    false));
        }
        return members;
    }

    /** The direction follows the name in Oracle's syntax, and comes before it in MariaDB's own. */
    private static Parameter parameter(int position, Code code, String mode) {
        int at = 0;
        String name = null;
        boolean in = false;
        boolean out = false;
        for (; code.at(at).isAny("IN", "OUT", "INOUT", "NOCOPY") || name == null; at++) {
            in |= code.at(at).isAny("IN", "INOUT");
            out |= code.at(at).isAny("OUT", "INOUT");
            name = code.at(at).isAny("IN", "OUT", "INOUT", "NOCOPY")
                    ? name
                    : code.at(at).content();
        }
        return new Parameter(
                position,
                name,
                !out ? Direction.IN : in ? Direction.INOUT : Direction.OUT,
                type(code.part(at, code.size()), mode));
    }

    /** Parses a type as it is written in a routine's source. */
    static Type type(Code code, String mode) {
        if (MariaAnchors.isAnchored(code.text())) {
            return Type.of(Kind.OTHER, code.text());
        }
        String name = Words.lower(code.part(
                                0,
                                code.find(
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
