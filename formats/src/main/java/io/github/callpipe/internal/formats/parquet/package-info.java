/** Reads and writes Parquet. */
@NullMarked
package io.github.callpipe.internal.formats.parquet;

import org.jspecify.annotations.NullMarked;
