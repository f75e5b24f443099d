/** Turns the results of a call into output rows. */
@NullMarked
package io.github.callpipe.internal.plan.result;

import org.jspecify.annotations.NullMarked;
