/** Combines a job's steps, conditions, hooks and output table into the program that runs for each row. */
@NullMarked
package io.github.callpipe.internal.plan;

import org.jspecify.annotations.NullMarked;
