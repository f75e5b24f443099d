package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.value.Spelling;
import java.util.function.Consumer;

/**
 * What steps are planned with.
 *
 * @param mayCommit whether the run allows work that a rollback cannot undo
 */
public record Setting(Dialect dialect, Link link, Consumer<String> notes, boolean mayCommit, Spelling spelling) {}
