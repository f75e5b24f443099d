/** The dialect of MariaDB and MySQL. */
@NullMarked
package io.github.callpipe.internal.dialect.mariadb;

import org.jspecify.annotations.NullMarked;
