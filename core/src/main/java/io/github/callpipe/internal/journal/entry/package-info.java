/** The formats of a checkpoint and its journal, and the code that restores their rows to the outputs of a later run. */
@NullMarked
package io.github.callpipe.internal.journal.entry;

import org.jspecify.annotations.NullMarked;
