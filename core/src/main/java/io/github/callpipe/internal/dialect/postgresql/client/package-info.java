/** What PostgreSQL's own client reads before it connects. */
@NullMarked
package io.github.callpipe.internal.dialect.postgresql.client;

import org.jspecify.annotations.NullMarked;
