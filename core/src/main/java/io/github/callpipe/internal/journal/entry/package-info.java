/** What a checkpoint and its journal hold, wherever they are stored, and how a later run takes that to the outputs. */
@NullMarked
package io.github.callpipe.internal.journal.entry;

import org.jspecify.annotations.NullMarked;
