/** The sources and sinks of a run, and its listener. */
@NullMarked
package io.github.callpipe.io;

import org.jspecify.annotations.NullMarked;
