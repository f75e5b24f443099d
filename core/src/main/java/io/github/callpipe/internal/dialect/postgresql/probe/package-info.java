/**
 * Finds out what PostgreSQL and its poolers do not report directly: the pool mode, and whether a server still has a
 * commit.
 */
@NullMarked
package io.github.callpipe.internal.dialect.postgresql.probe;

import org.jspecify.annotations.NullMarked;
