/** The files of a checkpoint that is kept on the client's machine. */
@NullMarked
package io.github.callpipe.internal.journal.local;

import org.jspecify.annotations.NullMarked;
