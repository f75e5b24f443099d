/** Planning, without a database: which routine is meant, and where each argument comes from. */
@NullMarked
package io.github.callpipe.internal.plan.match;

import org.jspecify.annotations.NullMarked;
