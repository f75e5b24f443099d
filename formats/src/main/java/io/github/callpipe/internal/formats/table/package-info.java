/** Tables that people made, in CSV or on a sheet: where the header is, and which lines are rows. */
@NullMarked
package io.github.callpipe.internal.formats.table;

import org.jspecify.annotations.NullMarked;
