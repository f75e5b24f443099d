/** Rows to and from the caller's own classes. */
@NullMarked
package io.github.callpipe.internal.value.mapping;

import org.jspecify.annotations.NullMarked;
