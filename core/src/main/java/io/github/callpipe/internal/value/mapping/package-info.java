/** Converts rows to and from the caller's records and beans. */
@NullMarked
package io.github.callpipe.internal.value.mapping;

import org.jspecify.annotations.NullMarked;
