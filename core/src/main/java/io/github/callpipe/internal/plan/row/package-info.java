/** The row that the steps work on, and its possible outcomes. */
@NullMarked
package io.github.callpipe.internal.plan.row;

import org.jspecify.annotations.NullMarked;
