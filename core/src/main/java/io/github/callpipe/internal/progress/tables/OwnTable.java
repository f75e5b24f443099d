package io.github.callpipe.internal.progress.tables;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.shared.Words;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * One of Callpipe's tables in the user's database.
 *
 * @param fullName which no later change of the search path can redirect
 * @param scope the connection's current schema, if the table is in another one and so may serve several; else empty
 */
public record OwnTable(String fullName, String scope) {
    /** Of the rows that every release can read. */
    public static final int FORMAT_VERSION = 1;

    /** Of marks and of the log of runs, and of checkpoints from before the journal that had parts or never finish. */
    public static final int SECOND_VERSION = 2;

    /** Of the journal, and of the checkpoints that use it. An earlier release would run the journal's rows again. */
    public static final int THIRD_VERSION = 3;

    /** The privileges that a run needs on each table. */
    static final List<String> PRIVILEGES = List.of("SELECT", "INSERT", "UPDATE", "DELETE");

    public enum Kind {
        CHECKPOINT("checkpoint.sql"),
        JOURNAL("journal.sql"),
        MARK("marks.sql"),
        RUN("runs.sql"),
        LEDGER("ledger.sql"),
        REQUEST("requests.sql"),
        /** Shows that its schema was made ready for runs in other schemas. */
        HOME("home.sql");

        private final String definition;

        Kind(String definition) {
            this.definition = definition;
        }

        public String tableName() {
            return "callpipe_" + Words.lower(name());
        }

        /** The statements that make the table. */
        List<String> creation(JobConnection connection, String fullName) throws SQLException {
            Transactions rules = connection.dialect().transactions();
            String create = Resources.fill(
                    Resources.text(OwnTable.class, definition),
                    Map.of(
                            "table",
                            fullName,
                            "text",
                            rules.longText(connection.link()),
                            "bigint",
                            rules.bigint(),
                            "bytewise",
                            rules.bytewise(),
                            "options",
                            rules.tableOptions()));
            return Stream.of(create.strip(), this == JOURNAL ? rules.tuneForShortLivedText(fullName, "content") : null)
                    .filter(Objects::nonNull)
                    .toList();
        }
    }

    /** What a name is stored as, so that runs in different schemas can use the same one. */
    public String stored(String name) {
        return scope.isEmpty() ? name : scope + "." + name;
    }

    /** The names of this scope among those that are stored. */
    public Stream<String> names(List<String> stored) {
        return stored.stream()
                .filter(name -> name.startsWith(stored("")))
                .map(name -> name.substring(stored("").length()));
    }
}
