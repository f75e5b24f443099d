/** Buffers that overflow to temporary files, and the binary form of the rows in them. */
@NullMarked
package io.github.callpipe.internal.spool;

import org.jspecify.annotations.NullMarked;
