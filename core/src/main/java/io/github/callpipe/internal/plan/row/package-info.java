/** An input row, and what can become of it. */
@NullMarked
package io.github.callpipe.internal.plan.row;

import org.jspecify.annotations.NullMarked;
