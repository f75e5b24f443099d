/** All that comes before the first row and after the last. */
@NullMarked
package io.github.callpipe.internal.run;

import org.jspecify.annotations.NullMarked;
