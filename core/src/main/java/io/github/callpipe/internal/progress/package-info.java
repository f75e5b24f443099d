/** Records of what is done, kept in the transaction of the work. */
@NullMarked
package io.github.callpipe.internal.progress;

import org.jspecify.annotations.NullMarked;
