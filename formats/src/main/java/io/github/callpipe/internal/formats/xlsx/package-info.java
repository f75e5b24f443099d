/** Reads and writes Excel workbooks. */
@NullMarked
package io.github.callpipe.internal.formats.xlsx;

import org.jspecify.annotations.NullMarked;
