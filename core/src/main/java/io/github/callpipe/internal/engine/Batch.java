package io.github.callpipe.internal.engine;

import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.policy.RunMode;
import io.github.callpipe.internal.row.Input;
import java.util.List;

/** Rows that go to the server together, the way they go, and what is known of what they run. */
record Batch(List<Input> rows, RunMode mode, Hints hints) {}
