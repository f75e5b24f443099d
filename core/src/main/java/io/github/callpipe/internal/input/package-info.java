/** An input of several files, and where each of its rows stands. */
@NullMarked
package io.github.callpipe.internal.input;

import org.jspecify.annotations.NullMarked;
