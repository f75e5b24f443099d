/** From what a call gives to output rows. */
@NullMarked
package io.github.callpipe.internal.plan.result;

import org.jspecify.annotations.NullMarked;
