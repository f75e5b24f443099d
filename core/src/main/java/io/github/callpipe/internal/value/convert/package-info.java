/** Converts a value to the type of its parameter or column, and reads numbers and dates as people write them. */
@NullMarked
package io.github.callpipe.internal.value.convert;

import org.jspecify.annotations.NullMarked;
