/** Files and streams as sources and sinks. */
@NullMarked
package io.github.callpipe.internal.formats;

import org.jspecify.annotations.NullMarked;
