/** Finds out what PostgreSQL and its poolers do not say outright. */
@NullMarked
package io.github.callpipe.internal.dialect.postgresql.probe;

import org.jspecify.annotations.NullMarked;
