/** Turns what is done to a row into one loop in the server, and follows what that loop reports. */
@NullMarked
package io.github.callpipe.internal.plan.loop;

import org.jspecify.annotations.NullMarked;
