/**
 * Sockets through which PostgreSQL's driver leaves the time zone to the server. The driver always sends the JVM's zone as it
 * connects. That hides the server's own, which an ordinary role then has no way to read.
 */
@NullMarked
package io.github.callpipe.internal.dialect.postgresql.socket;

import org.jspecify.annotations.NullMarked;
