/** All that comes before the first row and after the last. */
@NullMarked
package io.github.callpipe.internal.execution;

import org.jspecify.annotations.NullMarked;
