/** Checkpoints and their journal, which record what is done so that a run can resume. */
@NullMarked
package io.github.callpipe.internal.journal;

import org.jspecify.annotations.NullMarked;
