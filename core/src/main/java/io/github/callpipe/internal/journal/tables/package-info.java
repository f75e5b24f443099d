/** Callpipe's own tables in the user's database: finding them, making them, and the privileges on them. */
@NullMarked
package io.github.callpipe.internal.journal.tables;

import org.jspecify.annotations.NullMarked;
