package io.github.callpipe.internal.journal.tables;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.sql.SqlResources;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * One of Callpipe's own tables in the user's database.
 *
 * @param fullName the qualified name, which no later change of the search path can redirect
 * @param scope the connection's current schema if the table is in another schema and so may serve several schemas;
 *     otherwise empty
 */
public record CallpipeTable(String fullName, String scope) {
    /** This is the format version of the rows that every release can read. */
    public static final int FORMAT_VERSION = 1;

    /**
     * This is the format version of marks, of the run log, and of checkpoints without a journal that had parts or never
     * finish.
     */
    public static final int SECOND_VERSION = 2;

    /**
     * This is the format version of the journal and of the checkpoints that use it. An earlier release would run the
     * journal's rows again.
     */
    public static final int THIRD_VERSION = 3;

    /** A run needs these privileges on each table. */
    static final List<String> PRIVILEGES = List.of("SELECT", "INSERT", "UPDATE", "DELETE");

    public enum CallpipeTableKind {
        CHECKPOINT("checkpoint.sql"),
        JOURNAL("journal.sql"),
        MARK("marks.sql"),
        RUN("runs.sql"),
        LEDGER("ledger.sql"),
        REQUEST("requests.sql"),
        /** This table shows that its schema has been set up to serve runs in other schemas. */
        HOME("home.sql");

        private final String ddlResource;

        CallpipeTableKind(String ddlResource) {
            this.ddlResource = ddlResource;
        }

        public String tableName() {
            return "callpipe_" + Words.lower(name());
        }

        List<String> createStatements(JobConnection connection, String fullName) throws SQLException {
            TransactionSupport rules = connection.dialect().transactions();
            String create = SqlResources.fillPlaceholders(
                    SqlResources.load(CallpipeTable.class, ddlResource),
                    Map.of(
                            "table",
                            fullName,
                            "text",
                            rules.longTextType(connection.link()),
                            "bigint",
                            rules.bigintType(),
                            "bytewise",
                            rules.binaryCollationClause(),
                            "options",
                            rules.tableOptions()));
            return Stream.of(
                            create.strip(), this == JOURNAL ? rules.shortLivedTextTuningSql(fullName, "content") : null)
                    .filter(Objects::nonNull)
                    .toList();
        }
    }

    /** Returns the form in which a name is stored, so that runs in different schemas can use the same name. */
    public String toStoredName(String name) {
        return scope.isEmpty() ? name : scope + "." + name;
    }

    /** Returns the stored names that belong to this scope, without the scope's prefix. */
    public Stream<String> namesInScope(List<String> stored) {
        return stored.stream()
                .filter(name -> name.startsWith(toStoredName("")))
                .map(name -> name.substring(toStoredName("").length()));
    }
}
