/** The wait of the first output rows for a result set that tells the output's columns. */
@NullMarked
package io.github.callpipe.internal.engine.columns;

import org.jspecify.annotations.NullMarked;
