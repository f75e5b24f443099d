package io.github.callpipe.internal.progress.tables;

import io.github.callpipe.Remedy;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Rights;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds whatever would prevent a user from recording progress in Callpipe's tables. */
public final class TableCheck {
    /**
     * A privilege that the user lacks.
     *
     * @param exists false if the table has yet to be created
     */
    public record Lack(boolean exists, Text message) {}

    private TableCheck() {}

    /**
     * Returns the privileges that the user lacks.
     *
     * @param user the user to check, or null for the connection's own user
     * @param who a phrase that names the user at the start of a sentence
     * @param withMarks whether the job records keys or files
     */
    public static List<Lack> of(JobConnection connection, @Nullable String user, String who, boolean withMarks)
            throws SQLException {
        OwnTables tables = new OwnTables(connection);
        Rights rights = connection.scripts().rights();
        Remedy init = Setting.INIT.set("grant that privilege", Stream.ofNullable(user).toArray(String[]::new));
        List<Lack> lacks = new ArrayList<>();
        List<String> absent = new ArrayList<>();
        for (OwnTable.Kind kind :
                EnumSet.range(OwnTable.Kind.CHECKPOINT, withMarks ? OwnTable.Kind.MARK : OwnTable.Kind.JOURNAL)) {
            OwnTable table = tables.find(kind);
            if (table == null) {
                absent.add(kind.tableName());
                continue;
            }
            // A database may refuse even the privilege query if the asking user has no access to the schema.
            boolean isClosed = user == null && !tables.canRead(table.fullName());
            List<String> missing = new ArrayList<>();
            for (String privilege : OwnTable.PRIVILEGES) {
                if (isClosed || !rights.has(user, privilege, table.fullName())) {
                    missing.add(privilege);
                }
            }
            if (!missing.isEmpty()) {
                lacks.add(new Lack(
                        true,
                        Text.of(who + " lacks " + String.join(", ", missing) + " on " + table.fullName() + ".", init)));
            }
        }
        String schema = tables.currentSchema();
        if (!absent.isEmpty() && (schema == null || !rights.mayCreateTables(user, schema))) {
            lacks.add(new Lack(
                    false,
                    Text.of(
                            who + " may not create " + String.join(" and ", absent)
                                    + ", in which Callpipe records what is done.",
                            Setting.INIT.set("make them", init.values().toArray(String[]::new)))));
        }
        return lacks;
    }
}
