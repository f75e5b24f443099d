package io.github.callpipe.internal.journal.tables;

import io.github.callpipe.Remedy;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.PrivilegeSupport;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds whatever would prevent a user from recording progress in Callpipe's tables. */
public final class TablePrivilegeCheck {
    /**
     * A privilege that the user lacks.
     *
     * @param exists false if the table has yet to be created
     */
    public record MissingPrivilege(boolean exists, MessageText message) {}

    private TablePrivilegeCheck() {}

    /**
     * Returns the privileges that the user lacks.
     *
     * @param user the user to check, or null for the connection's own user
     * @param who a phrase that names the user at the start of a sentence
     * @param withMarks whether the job records keys or files
     */
    public static List<MissingPrivilege> findMissingPrivileges(
            JobConnection connection, @Nullable String user, String who, boolean withMarks) throws SQLException {
        CallpipeTables tables = new CallpipeTables(connection);
        PrivilegeSupport privilegeSupport = connection.scripts().privileges();
        Remedy init =
                Setting.INIT.set("grant that privilege", Stream.ofNullable(user).toArray(String[]::new));
        List<MissingPrivilege> lacks = new ArrayList<>();
        List<String> absent = new ArrayList<>();
        for (CallpipeTable.CallpipeTableKind callpipeTableKind : EnumSet.range(
                CallpipeTable.CallpipeTableKind.CHECKPOINT,
                withMarks ? CallpipeTable.CallpipeTableKind.MARK : CallpipeTable.CallpipeTableKind.JOURNAL)) {
            CallpipeTable table = tables.find(callpipeTableKind);
            if (table == null) {
                absent.add(callpipeTableKind.tableName());
                continue;
            }
            // A database may refuse even the privilege query if the asking user has no access to the schema.
            boolean isClosed = user == null && !tables.canRead(table.fullName());
            List<String> missing = new ArrayList<>();
            for (String privilege : CallpipeTable.PRIVILEGES) {
                if (isClosed || !privilegeSupport.hasTablePrivilege(user, privilege, table.fullName())) {
                    missing.add(privilege);
                }
            }
            if (!missing.isEmpty()) {
                lacks.add(new MissingPrivilege(
                        true,
                        MessageText.of(
                                who + " lacks " + String.join(", ", missing) + " on " + table.fullName() + ".", init)));
            }
        }
        String schema = tables.currentSchema();
        if (!absent.isEmpty() && (schema == null || !privilegeSupport.mayCreateTables(user, schema))) {
            lacks.add(new MissingPrivilege(
                    false,
                    MessageText.of(
                            who + " may not create " + String.join(" and ", absent)
                                    + ", in which Callpipe records what is done.",
                            Setting.INIT.set("make them", init.values().toArray(String[]::new)))));
        }
        return lacks;
    }
}
