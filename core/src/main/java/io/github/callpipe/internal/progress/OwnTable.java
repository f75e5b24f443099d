package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One of Callpipe's tables in the user's database. */
final class OwnTable {
    /** Of the rows that every release can read. */
    static final int FORMAT_VERSION = 1;

    /** Of marks and of the log of runs, and of checkpoints from before the journal that had parts or never finish. */
    static final int SECOND_VERSION = 2;

    /** Of the journal, and of a checkpoint that is not finished. An earlier release would run the journal's rows again. */
    static final int THIRD_VERSION = 3;

    private OwnTable() {}

    /**
     * Makes the table in the current schema, if it is missing. For use outside any transaction.
     *
     * @param definition a resource with slots for {table}, {text}, {bigint}, {bytewise} and {options}
     * @param who what needs it, for messages
     * @return its full name, which no later change of the search path can redirect
     */
    static String ensure(JobConnection connection, String name, String definition, Setting who) throws SQLException {
        return ensure(connection, name, definition, who, table -> null);
    }

    /** @param tuning gives a statement to follow the table's creation, or null */
    static String ensure(
            JobConnection connection,
            String name,
            String definition,
            Setting who,
            Function<String, @Nullable String> tuning)
            throws SQLException {
        Problem.require(
                !connection.isCallers(), who, " needs to commit, so it cannot run inside the caller's transaction.");
        Link link = connection.link();
        Transactions rules = connection.dialect().transactions();
        String table = fullName(connection, name, who);
        // Asking first lets a user without the right to create tables use one that was made for them.
        if (!exists(link, table)) {
            try {
                link.execute(Resources.fill(
                        Resources.text(OwnTable.class, definition),
                        Map.of(
                                "table",
                                table,
                                "text",
                                rules.longText(link),
                                "bigint",
                                rules.bigint(),
                                "bytewise",
                                rules.bytewise(),
                                "options",
                                rules.tableOptions())));
                String tune = tuning.apply(table);
                if (tune != null) {
                    link.execute(tune);
                }
            } catch (SQLException e) {
                // Another run may have made it in the meantime.
                if (!exists(link, table)) {
                    throw connection.problem(Text.of("make or read table " + table + ", which ", who, " needs"), e);
                }
            }
        }
        return table;
    }

    /** Its full name; null if it is missing. For use outside any transaction. */
    static @Nullable String find(JobConnection connection, String name) throws SQLException {
        String table = fullName(connection, name, Setting.CHECKPOINT);
        DatabaseMetaData meta = connection.link().connection().getMetaData();
        if (exists(connection.link(), table)) {
            return table;
        }
        // One that is there and cannot be read is an error.
        String schema = connection.catalog().currentSchema();
        boolean inSchema = meta.supportsSchemasInTableDefinitions();
        List<String> found = connection
                .link()
                .all(
                        meta.getTables(
                                inSchema ? null : schema,
                                inSchema ? schema : null,
                                meta.storesUpperCaseIdentifiers() ? name.toUpperCase(Locale.ROOT) : name,
                                null),
                        row -> row.getString("TABLE_NAME"));
        return found.stream().anyMatch(name::equalsIgnoreCase) ? table : null;
    }

    private static String fullName(JobConnection connection, String name, Setting who) throws SQLException {
        DatabaseMetaData meta = connection.link().connection().getMetaData();
        if (!meta.supportsSchemasInTableDefinitions() && !meta.supportsCatalogsInTableDefinitions()) {
            return name;
        }
        String schema = connection.catalog().currentSchema();
        if (schema == null) {
            throw Problem.refused(who, " needs a current schema or database, to keep " + name + " in.");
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
