/** Routines as plain data. */
@NullMarked
package io.github.callpipe.internal.routine;

import org.jspecify.annotations.NullMarked;
