/** Routines, parameters and types, as plain data. */
@NullMarked
package io.github.callpipe.catalog;

import org.jspecify.annotations.NullMarked;
