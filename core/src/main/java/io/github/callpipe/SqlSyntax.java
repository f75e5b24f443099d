package io.github.callpipe;

import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Interpolation;
import io.github.callpipe.internal.sql.SchemaMap;
import io.github.callpipe.internal.sql.Syntax;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The rules by which a connection reads SQL: its quotes, escapes and comments. */
public final class SqlSyntax {
    /** Those of standard SQL, for when no database has been asked. */
    public static final SqlSyntax STANDARD = new SqlSyntax(Set.of());

    /** Stands for a value in the SQL that is given to {@link #fill}. It is no real character. */
    public static final char SLOT = Interpolation.SLOT;

    private final Set<Syntax> rules;

    SqlSyntax(Set<Syntax> rules) {
        this.rules = rules;
    }

    /** Puts in a value for each {@link #SLOT}, so that one inside quotes or a comment stays there. Outside those, a value is SQL. */
    public String fill(String sql, List<String> values) {
        return Interpolation.fill(sql, values.iterator(), rules);
    }

    /** Replaces the names of schemas, wherever they stand before the name of something in them. */
    public String renameSchemas(String sql, Map<String, String> schemas) {
        return SchemaMap.apply(sql, schemas, rules);
    }

    /** The parts of a dotted name, without their double quotes or backticks. None if it is no name. */
    public static List<String> nameParts(String name) {
        return new Code(name, Set.of(Syntax.BACKTICK_NAMES)).name(0);
    }
}
