package io.github.callpipe.internal.run;

import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.step.Input;
import java.util.List;

/** Rows that go to the server together, the way they go, and what is known of what they run. */
record Batch(List<Input> rows, Pace pace, Signs signs) {}
