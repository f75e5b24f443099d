/** The library. Start at {@link io.github.callpipe.Callpipe}. Packages under {@code internal} may change in any release. */
@NullMarked
package io.github.callpipe;

import org.jspecify.annotations.NullMarked;
