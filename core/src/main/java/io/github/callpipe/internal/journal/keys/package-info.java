/** The keys of rows that are done: making, storing and looking them up. */
@NullMarked
package io.github.callpipe.internal.journal.keys;

import org.jspecify.annotations.NullMarked;
