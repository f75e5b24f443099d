/** Everything under {@code internal} may change in any release. */
@NullMarked
package io.github.callpipe.internal;

import org.jspecify.annotations.NullMarked;
