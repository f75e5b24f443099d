package io.github.callpipe.internal.plan.step;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.CatalogReader;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import java.util.HashMap;
import java.util.Map;

/**
 * Everything that is needed to plan steps.
 *
 * @param mayCommit whether the run allows work that cannot be rolled back
 * @param parameterTypesByField collects each field that a parameter takes, with that parameter's type. If several parameters take
 *     the same field, a text type wins.
 */
public record PlanContext(
        JobConnection connection,
        NoteListener notes,
        boolean mayCommit,
        InputValueFormat spelling,
        Map<Field, Type> parameterTypesByField) {
    public PlanContext(
            JobConnection connection, NoteListener noteListener, boolean mayCommit, InputValueFormat inputValueFormat) {
        this(connection, noteListener, mayCommit, inputValueFormat, new HashMap<>());
    }

    public Dialect dialect() {
        return connection.dialect();
    }

    public TrackedConnection link() {
        return connection.link();
    }

    public CatalogReader catalog() {
        return connection.catalog();
    }
}
