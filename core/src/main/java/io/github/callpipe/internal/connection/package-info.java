/** Opening a connection, watching and cancelling its calls, and ending its transactions. */
@NullMarked
package io.github.callpipe.internal.connection;

import org.jspecify.annotations.NullMarked;
