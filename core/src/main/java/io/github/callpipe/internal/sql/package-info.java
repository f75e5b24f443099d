/** The SQL lexer, and what is built on its tokens. */
@NullMarked
package io.github.callpipe.internal.sql;

import org.jspecify.annotations.NullMarked;
