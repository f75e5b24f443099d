/** Puts the steps, conditions, hooks and output table of a job together, as all that is done to a row. */
@NullMarked
package io.github.callpipe.internal.plan;

import org.jspecify.annotations.NullMarked;
