/** The fields of a rejected row, and the tags that let it be read again with its original types. */
@NullMarked
package io.github.callpipe.internal.engine.reject;

import org.jspecify.annotations.NullMarked;
