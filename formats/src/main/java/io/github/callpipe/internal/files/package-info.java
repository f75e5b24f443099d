/** Opens a file or a stream as the source or sink of its format. */
@NullMarked
package io.github.callpipe.internal.files;

import org.jspecify.annotations.NullMarked;
