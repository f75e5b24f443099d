/** The dialect of PostgreSQL. Every value travels as the server's own text, which no driver setting can change. */
@NullMarked
package io.github.callpipe.internal.dialect.postgresql;

import org.jspecify.annotations.NullMarked;
