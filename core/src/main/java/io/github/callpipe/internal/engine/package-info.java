/** The run loop, and the rows of its open transaction. */
@NullMarked
package io.github.callpipe.internal.engine;

import org.jspecify.annotations.NullMarked;
