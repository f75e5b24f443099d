package io.github.callpipe.internal.journal.keys;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.journal.tables.CallpipeTables;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Accesses the table {@code callpipe_ledger}, which holds the keys of runs that share a name and have no checkpoint.
 */
public record LedgerTable(String table, String name, ScriptSupport scripts) implements KeyTable {
    /** Creates the table if it is missing. */
    public static LedgerTable open(RunWorker runWorker, String name) throws SQLException {
        CallpipeTables tables = new CallpipeTables(runWorker.connection());
        CallpipeTable table = tables.findOrCreate(CallpipeTable.CallpipeTableKind.LEDGER, Setting.ONCE_PER);
        tables.reportCreatedTables(runWorker.listener()::note);
        return new LedgerTable(
                table.fullName(),
                table.toStoredName(name),
                runWorker.connection().scripts());
    }

    /** Returns a digest of the key's text or, for several fields, of their texts as a JSON array. */
    @Override
    public @Nullable String encodeKey(@Nullable Object[] parts) {
        List<String> texts = new ArrayList<>();
        for (Object value : parts) {
            if (value == null) {
                return null;
            }
            // A number must make the same key whatever its type is in a later run.
            texts.add(
                    value instanceof Number number && Numbers.isFinite(number)
                            ? ValueText.asKey(number)
                            : ValueText.of(value));
        }
        return RowDigest.sha256Hex(texts.size() == 1 ? texts.get(0) : JsonText.of(texts));
    }

    @Override
    public Set<String> findRecorded(TrackedConnection link, List<String> keys) throws SQLException {
        Set<String> found = new HashSet<>();
        for (int from = 0; from < keys.size(); from += ProcessedMarkTable.MAX_IN_LIST_SIZE) {
            String list = String.join(
                    "', '", keys.subList(from, Math.min(keys.size(), from + ProcessedMarkTable.MAX_IN_LIST_SIZE)));
            found.addAll(link.query(
                    "SELECT key_digest FROM " + table + " WHERE run_name = ? AND key_digest IN ('" + list + "')",
                    row -> row.getString(1),
                    name));
        }
        return found;
    }

    /**
     * The keys are inserted in sorted order, so that two concurrent attempts wait for each other instead of
     * deadlocking.
     */
    @Override
    public void add(TrackedConnection link, List<String> keys) throws SQLException {
        try (PreparedStatement insert =
                link.connection().prepareStatement(insertSql("?", "?", CallpipeTable.FORMAT_VERSION))) {
            for (String key : keys.stream().sorted().toList()) {
                insert.setString(1, name);
                insert.setString(2, key);
                insert.addBatch();
            }
            link.callDriver(insert::executeBatch);
        }
    }

    @Override
    public String insertSql(String key, String time) {
        return insertSql(nameLiteral(), key, CallpipeTable.FORMAT_VERSION);
    }

    private String insertSql(String runName, String key, int version) {
        return "INSERT INTO " + table + " (run_name, key_digest, format_version) VALUES (" + runName + ", " + key + ", "
                + version + ")";
    }

    @Override
    public String deleteSql(String key) {
        return "DELETE FROM " + table + " WHERE run_name = " + nameLiteral() + " AND key_digest = '" + key + "'";
    }

    /** Every database that supports a loop in the server can take values as literals. */
    private String nameLiteral() {
        return requireNonNull(scripts.toSqlLiteral(name, Type.TEXT));
    }
}
