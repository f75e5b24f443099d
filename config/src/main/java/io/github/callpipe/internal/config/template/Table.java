package io.github.callpipe.internal.config.template;

import io.github.callpipe.SqlSyntax;
import java.util.List;

/**
 * A table that a job reads or writes.
 *
 * @param db the connection, by its name or URL
 * @param table as SQL names it
 */
public record Table(String db, String table, int line) {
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
