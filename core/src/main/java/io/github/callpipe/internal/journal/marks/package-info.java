/** The three ways in which a checkpoint identifies the rows that are done: by position, by file and by key. */
@NullMarked
package io.github.callpipe.internal.journal.marks;

import org.jspecify.annotations.NullMarked;
