package io.github.callpipe.internal.step;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.value.Spelling;
import java.util.HashSet;
import java.util.Set;

/**
 * What steps are planned with.
 *
 * @param mayCommit whether the run allows work that a rollback cannot undo
 * @param bound receives the names of the fields that parameters take
 */
public record PlanContext(
        JobConnection connection, Notes notes, boolean mayCommit, Spelling spelling, Set<String> bound) {
    public PlanContext(JobConnection connection, Notes notes, boolean mayCommit, Spelling spelling) {
        this(connection, notes, mayCommit, spelling, new HashSet<>());
    }

    public Dialect dialect() {
        return connection.dialect();
    }

    public Link link() {
        return connection.link();
    }

    public CatalogReader catalog() {
        return connection.catalog();
    }
}
