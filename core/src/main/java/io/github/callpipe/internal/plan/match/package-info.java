/** Chooses the routine that a name means, and matches the input's fields to its parameters. */
@NullMarked
package io.github.callpipe.internal.plan.match;

import org.jspecify.annotations.NullMarked;
