/**
 * Prepares and finishes a run: its hooks, outputs and checkpoint before the first row, and its report after the last.
 */
@NullMarked
package io.github.callpipe.internal.execution;

import org.jspecify.annotations.NullMarked;
