/** A run on several connections. */
@NullMarked
package io.github.callpipe.internal.engine.parallel;

import org.jspecify.annotations.NullMarked;
