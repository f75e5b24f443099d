/** Exasol. Written from its manuals, and not run against a server. */
@NullMarked
package io.github.callpipe.internal.dialect.exasol;

import org.jspecify.annotations.NullMarked;
