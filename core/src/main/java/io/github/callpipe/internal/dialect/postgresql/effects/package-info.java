/** Counts the rows that a dry run changes on PostgreSQL. */
@NullMarked
package io.github.callpipe.internal.dialect.postgresql.effects;

import org.jspecify.annotations.NullMarked;
