package io.github.callpipe;

import io.github.callpipe.internal.sql.LexicalRule;
import io.github.callpipe.internal.sql.SchemaRenamer;
import io.github.callpipe.internal.sql.SqlInterpolator;
import io.github.callpipe.internal.sql.SqlTokens;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The lexical rules by which a connection parses SQL: its quotes, escapes and comments. */
public final class SqlSyntax {
    /** The rules of standard SQL apply when no database has been consulted. */
    public static final SqlSyntax STANDARD = new SqlSyntax(Set.of());

    /** This placeholder stands for a value in the SQL that is passed to {@link #fill}. It is not a real character. */
    public static final char SLOT = SqlInterpolator.VALUE_MARKER;

    private final Set<LexicalRule> rules;

    SqlSyntax(Set<LexicalRule> rules) {
        this.rules = rules;
    }

    /**
     * Replaces each {@link #SLOT} with a value. A value inside quotes or a comment cannot break out of them; anywhere
     * else, the value is inserted as SQL.
     */
    public String fill(String sql, List<String> values) {
        return SqlInterpolator.fill(sql, values.iterator(), rules);
    }

    /** Replaces schema names wherever they qualify the name of an object. */
    public String renameSchemas(String sql, Map<String, String> schemas) {
        return SchemaRenamer.apply(sql, schemas, rules);
    }

    /**
     * Returns the parts of a dotted name, without their double quotes or backticks. Returns an empty list if the text
     * is not a name.
     */
    public static List<String> nameParts(String name) {
        return new SqlTokens(name, Set.of(LexicalRule.BACKTICK_NAMES)).qualifiedNameAt(0);
    }
}
