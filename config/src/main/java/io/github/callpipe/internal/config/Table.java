package io.github.callpipe.internal.config;

import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Syntax;
import java.util.List;
import java.util.Set;

/**
 * A table that a job reads or writes.
 *
 * @param db the connection, by its name or URL
 * @param table as SQL names it
 */
public record Table(String db, String table, int line) {
    String schema() {
        List<String> parts = parts();
        return parts.size() > 1 ? parts.get(parts.size() - 2) : "";
    }

    String name() {
        List<String> parts = parts();
        return parts.isEmpty() ? table : parts.get(parts.size() - 1);
    }

    private List<String> parts() {
        return new Code(table, Set.of(Syntax.BACKTICK_NAMES)).name(0);
    }
}
