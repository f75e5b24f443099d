/** Reads several files as one input, tracks each row's file and line, and matches field names. */
@NullMarked
package io.github.callpipe.internal.input;

import org.jspecify.annotations.NullMarked;
