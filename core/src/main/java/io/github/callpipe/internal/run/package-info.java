/** The run loop, which alone owns transactions, and its helpers. */
@NullMarked
package io.github.callpipe.internal.run;

import org.jspecify.annotations.NullMarked;
