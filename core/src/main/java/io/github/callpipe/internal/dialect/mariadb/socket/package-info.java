/** The sockets of MariaDB's driver. */
@NullMarked
package io.github.callpipe.internal.dialect.mariadb.socket;

import org.jspecify.annotations.NullMarked;
