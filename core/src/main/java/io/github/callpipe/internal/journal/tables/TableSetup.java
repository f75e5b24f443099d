package io.github.callpipe.internal.journal.tables;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.PrivilegeSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.RoutineName;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Generates the SQL that creates all of Callpipe's tables in a dedicated schema and grants roles access to them.
 * Objects that already exist are skipped.
 */
public final class TableSetup {
    private static final String DEFAULT_SCHEMA = "callpipe";

    private final JobConnection connection;
    private final CallpipeTables tables;

    /** Holds the schema's name as the database stores it, or an empty string if the database has no schemas. */
    private final String schema;

    /**
     * Prepares the setup of one schema.
     *
     * @param wanted the schema's name as written in SQL, or null for the default schema
     */
    public TableSetup(JobConnection connection, @Nullable String wanted) throws SQLException {
        this.connection = connection;
        this.tables = new CallpipeTables(connection);
        JobErrors.require(
                wanted == null || tables.hasSchemas(),
                "This database has no schemas, so Callpipe's tables cannot be given one.");
        List<String> path = RoutineName.parse(requireNonNullElse(wanted, DEFAULT_SCHEMA))
                .foldedParts(connection.catalog()::foldIdentifier);
        JobErrors.require(path.size() == 1, Words.quoted(String.valueOf(wanted)) + " is not a schema name.");
        this.schema = tables.hasSchemas() ? path.get(0) : "";
    }

    public List<String> statements(List<String> roles) throws SQLException {
        List<String> statements = new ArrayList<>();
        if (!schema.isEmpty() && !hasSchema()) {
            statements.add("CREATE SCHEMA " + tables.quoted(schema));
        }
        List<String> names = new ArrayList<>();
        for (CallpipeTable.CallpipeTableKind callpipeTableKind : CallpipeTable.CallpipeTableKind.values()) {
            String name = tables.fullName(schema, callpipeTableKind.tableName());
            if (callpipeTableKind != CallpipeTable.CallpipeTableKind.HOME) {
                names.add(name);
            }
            if ((callpipeTableKind != CallpipeTable.CallpipeTableKind.HOME || !schema.isEmpty())
                    && !tables.schemasContaining(callpipeTableKind.tableName()).contains(schema)) {
                statements.addAll(callpipeTableKind.createStatements(connection, name));
            }
        }
        String home = tables.fullName(schema, CallpipeTable.CallpipeTableKind.HOME.tableName());
        if (!schema.isEmpty() && !isListedIn(home)) {
            statements.add("INSERT INTO " + home + " (serves, format_version, made) VALUES ("
                    + toSqlLiteral(tables.servedScope()) + ", " + CallpipeTable.THIRD_VERSION + ", "
                    + System.currentTimeMillis() + ")");
        }
        PrivilegeSupport privilegeSupport = connection.scripts().privileges();
        for (String role : roles) {
            JobErrors.require(!role.isBlank(), "A role needs a name.");
            if (!schema.isEmpty()) {
                statements.addAll(privilegeSupport.schemaGrantSql(role, tables.quoted(schema)));
                statements.add(privilegeSupport.tableGrantSql(role, List.of("SELECT"), home));
            }
            names.forEach(name -> statements.add(privilegeSupport.tableGrantSql(role, CallpipeTable.PRIVILEGES, name)));
        }
        return statements;
    }

    /** Only the name of a database on MariaDB or a similar server can need escaping beyond the quotes. */
    private String toSqlLiteral(String text) throws SQLException {
        return text.matches("[\\w*]+")
                ? "'" + text + "'"
                : requireNonNull(connection.scripts().toSqlLiteral(text, Type.TEXT));
    }

    private boolean hasSchema() throws SQLException {
        TrackedConnection link = connection.link();
        DatabaseMetaData meta = link.connection().getMetaData();
        return link.readAllRows(
                        meta.supportsSchemasInTableDefinitions() ? meta.getSchemas() : meta.getCatalogs(),
                        row -> row.getString(1))
                .contains(schema);
    }

    private boolean isListedIn(String home) throws SQLException {
        return tables.canRead(home)
                && connection
                                .link()
                                .queryString("SELECT serves FROM " + home + " WHERE serves = ?", tables.servedScope())
                        != null;
    }
}
