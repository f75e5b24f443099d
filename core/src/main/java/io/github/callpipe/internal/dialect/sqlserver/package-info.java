/** Microsoft SQL Server 2016 and later. Written from its manuals, and not run against a server. */
@NullMarked
package io.github.callpipe.internal.dialect.sqlserver;

import org.jspecify.annotations.NullMarked;
