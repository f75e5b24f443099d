/** The generic dialect, which knows only JDBC, and the parts of it that other dialects build on. */
@NullMarked
package io.github.callpipe.internal.dialect.jdbc;

import org.jspecify.annotations.NullMarked;
