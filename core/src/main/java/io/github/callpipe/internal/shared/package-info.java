/** What Callpipe's own modules share beyond the public API. It is not for users, and changes without notice. */
@NullMarked
package io.github.callpipe.internal.shared;

import org.jspecify.annotations.NullMarked;
