/** From the URL that a user wrote to an open connection. */
@NullMarked
package io.github.callpipe.internal.connect;

import org.jspecify.annotations.NullMarked;
