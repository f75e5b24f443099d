/** The one table of flags and job keys, and the values that a command or a job file gives them. */
@NullMarked
package io.github.callpipe.internal.jobfile.settings;

import org.jspecify.annotations.NullMarked;
