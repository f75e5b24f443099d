package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.hint.SourceHintCollector;
import io.github.callpipe.internal.sql.SqlToken;
import io.github.callpipe.internal.sql.SqlTokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Collects hints from PL/SQL source, and from the routines that it calls as statements or in assignments. */
final class OracleHintCollector extends SourceHintCollector {
    private static final String COMMITTING_STATEMENT =
            "(?is)\\W*(COMMIT|TRUNCATE|CREATE|DROP|GRANT|REVOKE|ALTER(?!\\s+(SESSION|SYSTEM)))\\b.*";

    private static final String[] BEFORE_STATEMENT = {";", "BEGIN", "THEN", "ELSE", "LOOP", "CALL"};

    /** These names are not followed: Oracle's own packages, keywords, and the methods of collections. */
    private static final String IGNORED_NAMES =
            "(DBMS_|UTL_|SYS\\.).*|END|NULL|COMMIT|ROLLBACK|RETURN|RAISE|EXIT|CONTINUE"
                    + "|RAISE_APPLICATION_ERROR|.*\\.(EXTEND|DELETE|TRIM)";

    /** @param members the source of each member by name, if this is a package whose body can be read */
    private record OracleStoredUnit(
            List<String> path, boolean isPackage, @Nullable String text, Map<String, String> members) {}

    private final TrackedConnection link;
    private final String schema;
    private final Map<List<String>, List<OracleStoredUnit>> storedUnits = new HashMap<>();
    private final Map<ScannedSource, OracleStoredUnit> unitBySource = new HashMap<>();
    private List<ScannedSource> rootSources = List.of();

    OracleHintCollector(TrackedConnection link, String schema) {
        this.link = link;
        this.schema = schema;
    }

    RoutineHints hintsForRoutine(Routine routine) throws SQLException {
        List<ScannedSource> found = resolveSources(routine.path(), schema);
        rootSources = found.isEmpty() ? List.of(new ScannedSource(routine.qualifiedName(), schema, null, true)) : found;
        return collectHints(rootSources);
    }

    RoutineHints hintsForBlocks(List<String> blocks) throws SQLException {
        rootSources = blocks.stream()
                .map(block -> new ScannedSource("the script", schema, block, false))
                .toList();
        return collectHints(rootSources);
    }

    @Override
    protected List<ScannedSource> scan(ScannedSource scannedSource) throws SQLException {
        if (scannedSource.sql() == null) {
            addHint(RoutineHint.OPAQUE, scannedSource, "has no source that this user can read");
            return List.of();
        }
        SqlTokens sqlTokens = new SqlTokens(scannedSource.sql(), OracleDialect.SYNTAX);
        if (containsWord(sqlTokens, "DBMS_OUTPUT")) {
            addHint(RoutineHint.PRINTS, scannedSource, "uses DBMS_OUTPUT");
        }
        List<ScannedSource> named = new ArrayList<>();
        // A definition that starts before this index is nested in another. The top-level definitions are the routine
        // itself and its overloads.
        int inside = scannedSource.isProcedure() ? 0 : sqlTokens.size();
        for (int i = 0; i < sqlTokens.size(); i++) {
            if (OracleSubprograms.isDefinition(sqlTokens, i)) {
                boolean isCalledFirst = i >= inside && rootSources.contains(scannedSource);
                int end = OracleSubprograms.endOfDefinition(sqlTokens, i);
                inside = Math.max(inside, end);
                // An autonomous routine that is called indirectly is skipped: it usually writes a log, and it leaves
                // the caller's transaction alone.
                i = !isCalledFirst && OracleSubprograms.isAutonomous(sqlTokens, i) ? end : i;
            }
            scanStatement(sqlTokens, i, scannedSource);
            if (sqlTokens.at(i - 1).isAny(BEFORE_STATEMENT)
                    || sqlTokens.at(i - 1).isAny("RETURN", "IF", "ELSIF", "WHILE")
                    || sqlTokens.matchesAt(i - 2, ":", "=")) {
                named.addAll(calledSources(sqlTokens, i, scannedSource));
            }
        }
        return named;
    }

    private void scanStatement(SqlTokens sqlTokens, int at, ScannedSource scannedSource) {
        SqlToken sqlToken = sqlTokens.at(at);
        if (sqlToken.is("COMMIT") && !sqlTokens.at(at - 1).is("ON")) {
            addHint(RoutineHint.COMMITS, scannedSource, "has COMMIT");
        } else if (sqlToken.is("AUTONOMOUS_TRANSACTION")) {
            addHint(RoutineHint.COMMITS, scannedSource, "has a transaction of its own");
        } else if (sqlToken.is("ROLLBACK") && !sqlTokens.statementHas(at, "TO")) {
            addHint(RoutineHint.ROLLS_BACK, scannedSource, "has ROLLBACK");
        } else if (sqlTokens.matchesAt(at, "EXECUTE", "IMMEDIATE")
                && sqlTokens.at(at + 2).kind() == SqlToken.SqlTokenKind.STRING
                && sqlTokens.at(at + 2).unquotedText().matches(COMMITTING_STATEMENT)) {
            addHint(RoutineHint.COMMITS, scannedSource, "changes the schema, which commits");
        } else if (sqlTokens.matchesAt(at, "EXECUTE", "IMMEDIATE")
                || sqlTokens.matchesAt(at, "DBMS_SQL", ".", "PARSE")) {
            addHint(RoutineHint.OPAQUE, scannedSource, "builds SQL as it runs");
        }
    }

    private List<ScannedSource> calledSources(SqlTokens sqlTokens, int at, ScannedSource caller) throws SQLException {
        int parts = sqlTokens.qualifiedNameAt(at).size();
        List<String> name = IntStream.range(0, parts)
                .mapToObj(part -> OracleSubprograms.storedName(sqlTokens.at(at + 2 * part)))
                .toList();
        int after = at + 2 * parts - 1;
        if (parts == 0
                || !sqlTokens.at(after).isAny("(", ";", "@")
                || String.join(".", name).matches(IGNORED_NAMES)) {
            return List.of();
        }
        OracleStoredUnit home = unitBySource.get(caller);
        if (parts == 1 && home != null && home.members().containsKey(name.get(0))) {
            return List.of(source(home, name));
        }
        List<ScannedSource> found = sqlTokens.at(after).is("@") ? List.of() : resolveSources(name, caller.schema());
        // In an expression, an unresolved name is a built-in function or a collection. As a statement, it is a local
        // procedure or a procedure that this user cannot see.
        boolean isStatement = sqlTokens.at(at - 1).isAny(BEFORE_STATEMENT)
                && sqlTokens
                        .at(sqlTokens.at(after).is("(") ? sqlTokens.closingParenthesis(after) + 1 : after)
                        .isAny(";", "@");
        return found.isEmpty()
                        && isStatement
                        && IntStream.range(0, at)
                                .noneMatch(i -> sqlTokens.matchesAt(
                                        i, "PROCEDURE", sqlTokens.at(at).text()))
                ? List.of(new ScannedSource(String.join(".", name), caller.schema(), null, true))
                : found;
    }

    /**
     * The name's first part is resolved as an object in the given schema, then as a public synonym, and last as a
     * schema.
     */
    private List<ScannedSource> resolveSources(List<String> name, String near) throws SQLException {
        for (String owner : List.of(near, OracleSynonyms.PUBLIC)) {
            for (OracleStoredUnit object : storedUnits(List.of(owner, name.get(0)))) {
                return List.of(source(object, name.subList(1, name.size())));
            }
        }
        return name.size() == 1
                ? List.of()
                : storedUnits(name.subList(0, 2)).stream()
                        .map(object -> source(object, name.subList(2, name.size())))
                        .toList();
    }

    /** A member that is missing from a readable package body is a variable or a type, so it gets an empty source. */
    private ScannedSource source(OracleStoredUnit object, List<String> member) {
        boolean isMember = object.isPackage() && !member.isEmpty();
        ScannedSource scannedSource = new ScannedSource(
                String.join(".", object.path()) + (isMember ? "." + member.get(0) : ""),
                object.path().get(0),
                isMember && object.text() != null ? object.members().getOrDefault(member.get(0), "") : object.text(),
                true);
        unitBySource.put(scannedSource, object);
        return scannedSource;
    }

    /**
     * Returns one element, or none if there is no such routine or package. Usually only a package's owner can see its
     * body.
     */
    private List<OracleStoredUnit> storedUnits(List<String> name) throws SQLException {
        List<OracleStoredUnit> known = storedUnits.get(name);
        if (known == null) {
            List<String> path = new OracleSynonyms(link).resolve(name);
            Map<String, StringBuilder> texts = new HashMap<>();
            link.query(
                    "SELECT TYPE, TEXT FROM ALL_SOURCE WHERE OWNER = ? AND NAME = ?"
                            + " AND TYPE IN ('PROCEDURE', 'FUNCTION', 'PACKAGE', 'PACKAGE BODY') ORDER BY TYPE, LINE",
                    row -> texts.computeIfAbsent(row.getString(1), type -> new StringBuilder())
                            .append(row.getString(2)),
                    path.toArray());
            boolean isPackage = texts.remove("PACKAGE") != null;
            String text = texts.values().stream()
                    .map(StringBuilder::toString)
                    .filter(whole -> !whole.matches("(?is)[^\\n]*\\swrapped\\s.*"))
                    .findFirst()
                    .orElse(null);
            Map<String, String> members = isPackage && text != null
                    ? OracleSubprograms.splitByName(new SqlTokens(text, OracleDialect.SYNTAX))
                    : Map.of();
            known = isPackage || !texts.isEmpty()
                    ? List.of(new OracleStoredUnit(path, isPackage, text, members))
                    : List.of();
            storedUnits.put(name, known);
        }
        return known;
    }

    private static boolean containsWord(SqlTokens sqlTokens, String word) {
        return IntStream.range(0, sqlTokens.size())
                .anyMatch(i -> sqlTokens.at(i).is(word));
    }
}
