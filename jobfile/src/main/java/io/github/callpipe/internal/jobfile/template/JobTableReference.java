package io.github.callpipe.internal.jobfile.template;

import io.github.callpipe.SqlSyntax;
import java.util.List;

/**
 * A table that a job reads or writes.
 *
 * @param db the name or URL of the connection
 * @param table the table's name as it is written in SQL
 */
public record JobTableReference(String db, String table, int line) {
    public String schema() {
        List<String> parts = parts();
        return parts.size() > 1 ? parts.get(parts.size() - 2) : "";
    }

    public String name() {
        List<String> parts = parts();
        return parts.isEmpty() ? table : parts.get(parts.size() - 1);
    }

    private List<String> parts() {
        return SqlSyntax.nameParts(table);
    }
}
