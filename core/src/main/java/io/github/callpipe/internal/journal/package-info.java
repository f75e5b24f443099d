/** Records of what is done, kept in the transaction of the work. */
@NullMarked
package io.github.callpipe.internal.journal;

import org.jspecify.annotations.NullMarked;
