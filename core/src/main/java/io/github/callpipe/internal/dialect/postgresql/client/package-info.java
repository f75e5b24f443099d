/** Reads the environment variables and the service file that psql reads before it connects. */
@NullMarked
package io.github.callpipe.internal.dialect.postgresql.client;

import org.jspecify.annotations.NullMarked;
