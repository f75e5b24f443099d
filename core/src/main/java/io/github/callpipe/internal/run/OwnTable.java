package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Resources;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.sql.Quotes;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Map;

/** One of Callpipe's tables in the user's database. */
public final class OwnTable {
    private OwnTable() {}

    /**
     * Makes the table in the current schema, if it is missing. For use outside any transaction.
     *
     * @param create its definition, with slots for {table}, {text}, {bigint} and {options}
     * @param who what needs it, for messages
     * @return its full name, which no later change of the search path can redirect
     */
    public static String ensure(Session session, String name, String create, String who) throws SQLException {
        Link link = session.link();
        Transactions rules = session.dialect().transactions();
        String table = fullName(session, name, who);
        // Asking first lets a user without the right to create tables use one that was made for them.
        if (!exists(link, table)) {
            try {
                link.execute(Resources.fill(
                        create,
                        Map.of(
                                "table",
                                table,
                                "text",
                                rules.longText(link),
                                "bigint",
                                rules.bigint(),
                                "options",
                                rules.tableOptions())));
            } catch (SQLException e) {
                // Another run may have made it in the meantime.
                if (!exists(link, table)) {
                    throw session.problem("make or read table " + table + ", which " + who + " needs", e);
                }
            }
        }
        return table;
    }

    private static String fullName(Session session, String name, String who) throws SQLException {
        DatabaseMetaData meta = session.link().connection().getMetaData();
        if (!meta.supportsSchemasInTableDefinitions() && !meta.supportsCatalogsInTableDefinitions()) {
            return name;
        }
        String schema = session.catalog().currentSchema();
        if (schema == null) {
            throw Problem.refused(who + " needs a current schema or database, to keep " + name + " in.");
        }
        return Quotes.name(schema, meta.getIdentifierQuoteString().strip()) + "." + name;
    }

    private static boolean exists(Link link, String table) {
        try {
            link.execute("SELECT 1 FROM " + table + " WHERE 1 = 0");
            return true;
        } catch (SQLException e) {
            return false;
        }
    }
}
