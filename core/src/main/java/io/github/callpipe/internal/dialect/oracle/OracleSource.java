package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.SourceWalk;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Collects hints from PL/SQL source, and from the routines that it calls as statements or in assignments. */
final class OracleSource extends SourceWalk {
    private static final String COMMITTING =
            "(?is)\\W*(COMMIT|TRUNCATE|CREATE|DROP|GRANT|REVOKE|ALTER(?!\\s+(SESSION|SYSTEM)))\\b.*";

    private static final String[] BEFORE_STATEMENT = {";", "BEGIN", "THEN", "ELSE", "LOOP", "CALL"};

    /** These names are not followed: Oracle's own packages, keywords, and the methods of collections. */
    private static final String NO_ROUTINES =
            "(DBMS_|UTL_|SYS\\.).*|END|NULL|COMMIT|ROLLBACK|RETURN|RAISE|EXIT|CONTINUE"
                    + "|RAISE_APPLICATION_ERROR|.*\\.(EXTEND|DELETE|TRIM)";

    /** @param members the source of each member by name, if this is a package whose body can be read */
    private record Stored(
            List<String> path, boolean isPackage, @Nullable String text, Map<String, String> members) {}

    private final Link link;
    private final String schema;
    private final Map<List<String>, List<Stored>> stored = new HashMap<>();
    private final Map<Source, Stored> homes = new HashMap<>();
    private List<Source> start = List.of();

    OracleSource(Link link, String schema) {
        this.link = link;
        this.schema = schema;
    }

    Hints ofRoutine(Routine routine) throws SQLException {
        List<Source> found = sources(routine.path(), schema);
        start = found.isEmpty() ? List.of(new Source(routine.qualifiedName(), schema, null, true)) : found;
        return walk(start);
    }

    Hints ofBlocks(List<String> blocks) throws SQLException {
        start = blocks.stream()
                .map(block -> new Source("the script", schema, block, false))
                .toList();
        return walk(start);
    }

    @Override
    protected List<Source> scan(Source source) throws SQLException {
        if (source.sql() == null) {
            found(Hint.OPAQUE, source, "has no source that this user can read");
            return List.of();
        }
        Code code = new Code(source.sql(), OracleDialect.SYNTAX);
        if (has(code, "DBMS_OUTPUT")) {
            found(Hint.PRINTS, source, "uses DBMS_OUTPUT");
        }
        List<Source> named = new ArrayList<>();
        // A definition that starts before this index is nested in another. The top-level definitions are the routine
        // itself and its overloads.
        int inside = source.isProcedure() ? 0 : code.size();
        for (int i = 0; i < code.size(); i++) {
            if (Subprograms.isDefinition(code, i)) {
                boolean isCalledFirst = i >= inside && start.contains(source);
                int end = Subprograms.end(code, i);
                inside = Math.max(inside, end);
                // An autonomous routine that is called indirectly is skipped: it usually writes a log, and it leaves
                // the caller's transaction alone.
                i = !isCalledFirst && Subprograms.isAutonomous(code, i) ? end : i;
            }
            scanStatement(code, i, source);
            if (code.at(i - 1).isAny(BEFORE_STATEMENT)
                    || code.at(i - 1).isAny("RETURN", "IF", "ELSIF", "WHILE")
                    || code.reads(i - 2, ":", "=")) {
                named.addAll(called(code, i, source));
            }
        }
        return named;
    }

    private void scanStatement(Code code, int at, Source source) {
        Token token = code.at(at);
        if (token.is("COMMIT") && !code.at(at - 1).is("ON")) {
            found(Hint.COMMITS, source, "has COMMIT");
        } else if (token.is("AUTONOMOUS_TRANSACTION")) {
            found(Hint.COMMITS, source, "has a transaction of its own");
        } else if (token.is("ROLLBACK") && !code.statementHas(at, "TO")) {
            found(Hint.ROLLS_BACK, source, "has ROLLBACK");
        } else if (code.reads(at, "EXECUTE", "IMMEDIATE")
                && code.at(at + 2).sort() == Token.Sort.STRING
                && code.at(at + 2).content().matches(COMMITTING)) {
            found(Hint.COMMITS, source, "changes the schema, which commits");
        } else if (code.reads(at, "EXECUTE", "IMMEDIATE") || code.reads(at, "DBMS_SQL", ".", "PARSE")) {
            found(Hint.OPAQUE, source, "builds SQL as it runs");
        }
    }

    private List<Source> called(Code code, int at, Source caller) throws SQLException {
        int parts = code.name(at).size();
        List<String> name = IntStream.range(0, parts)
                .mapToObj(part -> Subprograms.name(code.at(at + 2 * part)))
                .toList();
        int after = at + 2 * parts - 1;
        if (parts == 0
                || !code.at(after).isAny("(", ";", "@")
                || String.join(".", name).matches(NO_ROUTINES)) {
            return List.of();
        }
        Stored home = homes.get(caller);
        if (parts == 1 && home != null && home.members().containsKey(name.get(0))) {
            return List.of(source(home, name));
        }
        List<Source> found = code.at(after).is("@") ? List.of() : sources(name, caller.schema());
        // In an expression, an unresolved name is a built-in function or a collection. As a statement, it is a local
        // procedure or a procedure that this user cannot see.
        boolean isStatement = code.at(at - 1).isAny(BEFORE_STATEMENT)
                && code.at(code.at(after).is("(") ? code.closing(after) + 1 : after)
                        .isAny(";", "@");
        return found.isEmpty()
                        && isStatement
                        && IntStream.range(0, at)
                                .noneMatch(i ->
                                        code.reads(i, "PROCEDURE", code.at(at).text()))
                ? List.of(new Source(String.join(".", name), caller.schema(), null, true))
                : found;
    }

    /**
     * The name's first part is resolved as an object in the given schema, then as a public synonym, and last as a
     * schema.
     */
    private List<Source> sources(List<String> name, String near) throws SQLException {
        for (String owner : List.of(near, Synonyms.PUBLIC)) {
            for (Stored object : stored(List.of(owner, name.get(0)))) {
                return List.of(source(object, name.subList(1, name.size())));
            }
        }
        return name.size() == 1
                ? List.of()
                : stored(name.subList(0, 2)).stream()
                        .map(object -> source(object, name.subList(2, name.size())))
                        .toList();
    }

    /** A member that is missing from a readable package body is a variable or a type, so it gets an empty source. */
    private Source source(Stored object, List<String> member) {
        boolean isMember = object.isPackage() && !member.isEmpty();
        Source source = new Source(
                String.join(".", object.path()) + (isMember ? "." + member.get(0) : ""),
                object.path().get(0),
                isMember && object.text() != null ? object.members().getOrDefault(member.get(0), "") : object.text(),
                true);
        homes.put(source, object);
        return source;
    }

    /**
     * Returns one element, or none if there is no such routine or package. Usually only a package's owner can see its
     * body.
     */
    private List<Stored> stored(List<String> name) throws SQLException {
        List<Stored> known = stored.get(name);
        if (known == null) {
            List<String> path = new Synonyms(link).target(name);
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
            Map<String, String> members =
                    isPackage && text != null ? Subprograms.of(new Code(text, OracleDialect.SYNTAX)) : Map.of();
            known = isPackage || !texts.isEmpty() ? List.of(new Stored(path, isPackage, text, members)) : List.of();
            stored.put(name, known);
        }
        return known;
    }

    private static boolean has(Code code, String word) {
        return IntStream.range(0, code.size()).anyMatch(i -> code.at(i).is(word));
    }
}
