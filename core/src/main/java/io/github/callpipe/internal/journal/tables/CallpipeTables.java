package io.github.callpipe.internal.journal.tables;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds Callpipe's own tables, and creates any that are missing. A table in the current schema takes precedence over a
 * table in a schema that {@link TableSetup} has prepared.
 */
public final class CallpipeTables {
    /**
     * This value in the table callpipe_home stands for all schemas, in a database whose connections cannot switch to
     * another database.
     */
    private static final String ALL_SCHEMAS = "*";

    private final JobConnection connection;
    private final TrackedConnection link;
    private final DatabaseMetaData meta;
    private final List<String> createdTables = new ArrayList<>();
    private @Nullable List<String> homeSchemas;

    public CallpipeTables(JobConnection connection) throws SQLException {
        this.connection = connection;
        this.link = connection.link();
        this.meta = link.connection().getMetaData();
    }

    /**
     * Returns the table, and creates it in the current schema if it does not exist. Call this outside any transaction.
     *
     * @param who the setting that needs the table, for messages
     */
    public CallpipeTable findOrCreate(CallpipeTable.CallpipeTableKind callpipeTableKind, Setting who)
            throws SQLException {
        JobErrors.require(
                !connection.isInCallerTransaction(),
                who,
                " needs to commit, so it cannot run inside the caller's transaction.");
        // Looking first lets a user without the privilege to create tables use a table that was created for them.
        CallpipeTable found = findReadable(callpipeTableKind.tableName());
        if (found != null) {
            return found;
        }
        CallpipeTable table = inCurrentSchema(callpipeTableKind.tableName());
        if (table == null) {
            throw new CallpipeException(
                    CallpipeException.Code.INVALID_JOB,
                    MessageText.of(
                            who,
                            " needs a current schema or database, to keep " + callpipeTableKind.tableName() + " in.",
                            Setting.INIT.set("give it a schema of its own")),
                    new SQLException("there is no current schema", "3F000"));
        }
        try {
            for (String statement : callpipeTableKind.createStatements(connection, table.fullName())) {
                link.execute(statement);
            }
            createdTables.add(callpipeTableKind.tableName());
        } catch (SQLException e) {
            // Another run may have created the table in the meantime.
            if (!canRead(table.fullName())) {
                CallpipeException problem = connection.toUserError(
                        MessageText.of("make or read table " + table.fullName() + ", which ", who, " needs"), e);
                throw JobErrors.failed(
                        MessageText.of(problem.message(), Setting.INIT.set("make the tables for a role that may not")),
                        e);
            }
        }
        return table;
    }

    public void reportCreatedTables(NoteListener noteListener) {
        if (!createdTables.isEmpty()) {
            noteListener.accept("Made " + (createdTables.size() == 1 ? "table " : "tables ")
                    + String.join(", ", createdTables) + ", in which Callpipe records what is done.");
            createdTables.clear();
        }
    }

    /**
     * Returns null if the table does not exist. A table that exists but cannot be read is returned too, so that using
     * it raises the database's own error.
     */
    public @Nullable CallpipeTable find(String name) throws SQLException {
        CallpipeTable found = findReadable(name);
        if (found != null) {
            return found;
        }
        List<String> schemas = schemasContaining(name);
        String current = requireNonNullElse(currentSchema(), "");
        if (schemas.contains(current)) {
            return inCurrentSchema(name);
        }
        for (String home : schemasContaining(CallpipeTable.CallpipeTableKind.HOME.tableName())) {
            if (schemas.contains(home)
                    && (meta.supportsSchemasInTableDefinitions()
                            || homeSchemas().contains(home))) {
                return new CallpipeTable(fullName(home, name), current);
            }
        }
        return null;
    }

    public @Nullable CallpipeTable find(CallpipeTable.CallpipeTableKind callpipeTableKind) throws SQLException {
        return find(callpipeTableKind.tableName());
    }

    /** Returns null if there is no such table that this user may read. */
    @Nullable
    public CallpipeTable findReadable(String name) throws SQLException {
        CallpipeTable near = inCurrentSchema(name);
        if (near != null && canRead(near.fullName())) {
            return near;
        }
        for (String home : homeSchemas()) {
            if (canRead(fullName(home, name))) {
                return new CallpipeTable(fullName(home, name), requireNonNullElse(currentSchema(), ""));
            }
        }
        return null;
    }

    /**
     * Returns the prepared schemas that this user may read. The oldest comes first, so that a newer schema does not
     * separate any run from its records.
     */
    private List<String> homeSchemas() throws SQLException {
        if (homeSchemas == null) {
            Map<String, Long> ages = new TreeMap<>();
            for (String schema : hasSchemas()
                    ? schemasContaining(CallpipeTable.CallpipeTableKind.HOME.tableName())
                    : List.<String>of()) {
                String table = fullName(schema, CallpipeTable.CallpipeTableKind.HOME.tableName());
                if (canRead(table)) {
                    link.query(
                            "SELECT made FROM " + table + " WHERE serves = ?",
                            row -> ages.put(schema, row.getLong(1)),
                            servedScope());
                }
            }
            homeSchemas = ages.keySet().stream()
                    .sorted(Comparator.comparing(ages::get))
                    .toList();
        }
        return homeSchemas;
    }

    /** Returns the value that the table callpipe_home must list for its schema to serve this connection. */
    String servedScope() throws SQLException {
        return meta.supportsSchemasInTableDefinitions()
                ? ALL_SCHEMAS
                : requireNonNullElse(currentSchema(), ALL_SCHEMAS);
    }

    /**
     * Returns the schemas in which the catalog lists a table of this name. A database without schemas yields the empty
     * string.
     */
    List<String> schemasContaining(String name) throws SQLException {
        String column = meta.supportsSchemasInTableDefinitions() ? "TABLE_SCHEM" : "TABLE_CAT";
        String catalog =
                meta.supportsSchemasInTableDefinitions() ? link.connection().getCatalog() : null;
        ResultSet tables = link.callDriver(() -> meta.getTables(
                catalog, null, meta.storesUpperCaseIdentifiers() ? name.toUpperCase(Locale.ROOT) : name, null));
        return link
                .readAllRows(
                        tables,
                        row -> name.equalsIgnoreCase(row.getString("TABLE_NAME"))
                                ? Optional.of(hasSchemas() ? requireNonNullElse(row.getString(column), "") : "")
                                : Optional.<String>empty())
                .stream()
                .flatMap(Optional::stream)
                .toList();
    }

    /** On MariaDB and similar servers, each database counts as a schema. */
    public boolean hasSchemas() throws SQLException {
        return meta.supportsSchemasInTableDefinitions() || meta.supportsCatalogsInTableDefinitions();
    }

    @Nullable
    public String currentSchema() throws SQLException {
        return hasSchemas() ? connection.catalog().currentSchema() : "";
    }

    @Nullable
    CallpipeTable inCurrentSchema(String name) throws SQLException {
        String schema = currentSchema();
        return schema == null ? null : new CallpipeTable(fullName(schema, name), "");
    }

    String fullName(String schema, String name) throws SQLException {
        return schema.isEmpty() ? name : quoted(schema) + "." + name;
    }

    String quoted(String schema) throws SQLException {
        return IdentifierQuoting.quoteName(
                schema, meta.getIdentifierQuoteString().strip());
    }

    boolean canRead(String table) throws SQLException {
        try {
            return connection.transaction().runShieldingOpenTransaction(() -> {
                link.execute("SELECT 1 FROM " + table + " WHERE 1 = 0");
                return true;
            });
        } catch (SQLException e) {
            // A lock or a lost connection must not be mistaken for a missing table, or the record in that table would
            // be overlooked.
            TransactionSupport rules = connection.dialect().transactions();
            Failure failure = rules.toFailure(e);
            if (link.isBroken(failure)
                    || rules.classify(failure) != TransactionSupport.FailureCause.CAUSED_BY_ROW
                    || rules.isJobWideError(failure)) {
                throw e;
            }
            return false;
        }
    }
}
