/** The narrow parts that make up a dialect. Each database has a package below this one. */
@NullMarked
package io.github.callpipe.internal.dialect;

import org.jspecify.annotations.NullMarked;
