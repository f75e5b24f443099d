/** Db2 for Linux, UNIX and Windows. Written from its manuals, and not run against a server. */
@NullMarked
package io.github.callpipe.internal.dialect.db2;

import org.jspecify.annotations.NullMarked;
