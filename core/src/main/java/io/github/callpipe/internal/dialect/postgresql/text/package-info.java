/** PostgreSQL's text for values and for errors, in both directions. */
@NullMarked
package io.github.callpipe.internal.dialect.postgresql.text;

import org.jspecify.annotations.NullMarked;
