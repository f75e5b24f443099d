package io.github.callpipe.internal.dialect.oracle;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.jdbc.StandardCatalog;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Resolves synonyms, which may refer to other synonyms. An object is represented as a list of its owner and its name.
 * Synonyms for objects behind a database link are ignored.
 */
record OracleSynonyms(TrackedConnection link) {
    /** This is the owner of public synonyms. */
    static final String PUBLIC = "PUBLIC";

    private static final String FROM_LOCAL_SYNONYMS_WHERE = " FROM ALL_SYNONYMS WHERE DB_LINK IS NULL AND ";

    /** Returns the object at the end of the chain of synonyms, or the object itself if it is not a synonym. */
    List<String> resolve(List<String> object) throws SQLException {
        Set<List<String>> seen = new LinkedHashSet<>();
        List<String> last = object;
        while (seen.add(last)) {
            List<List<String>> next = queryObjects(
                    "SELECT TABLE_OWNER AS OWNER, TABLE_NAME AS NAME" + FROM_LOCAL_SYNONYMS_WHERE
                            + "OWNER = ? AND SYNONYM_NAME = ?",
                    last);
            last = next.isEmpty() ? last : next.get(0);
        }
        return last;
    }

    /** Returns the synonyms with this name, either as written or in upper case. */
    List<List<String>> findByName(String name) throws SQLException {
        return queryObjects(
                "SELECT OWNER, SYNONYM_NAME AS NAME" + FROM_LOCAL_SYNONYMS_WHERE + "SYNONYM_NAME IN (?, ?)",
                List.of(name, name.toUpperCase(Locale.ROOT)));
    }

    /** Returns all synonyms that lead to the object, directly or through other synonyms. */
    List<List<String>> findPointingTo(List<String> object) throws SQLException {
        List<List<String>> found = new ArrayList<>(List.of(object));
        for (int i = 0; i < found.size(); i++) {
            queryObjects(
                            "SELECT OWNER, SYNONYM_NAME AS NAME" + FROM_LOCAL_SYNONYMS_WHERE
                                    + "TABLE_OWNER = ? AND TABLE_NAME = ?",
                            found.get(i))
                    .stream()
                    .filter(synonym -> !found.contains(synonym))
                    .forEach(found::add);
        }
        return found.subList(1, found.size());
    }

    private List<List<String>> queryObjects(String sql, List<String> arguments) throws SQLException {
        return link.query(sql, row -> StandardCatalog.readPath(row, "OWNER", "NAME"), arguments.toArray());
    }
}
