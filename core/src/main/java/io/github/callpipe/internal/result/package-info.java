/** From what a call gives to output rows. */
@NullMarked
package io.github.callpipe.internal.result;

import org.jspecify.annotations.NullMarked;
