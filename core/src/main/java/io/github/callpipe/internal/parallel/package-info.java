/** A run on several connections. */
@NullMarked
package io.github.callpipe.internal.parallel;

import org.jspecify.annotations.NullMarked;
