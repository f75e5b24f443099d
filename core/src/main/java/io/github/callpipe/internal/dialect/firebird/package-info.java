/** Firebird 3 and later. */
@NullMarked
package io.github.callpipe.internal.dialect.firebird;

import org.jspecify.annotations.NullMarked;
