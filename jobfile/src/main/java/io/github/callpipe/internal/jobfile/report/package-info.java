/** Routines and runs as JSON, for every front end. */
@NullMarked
package io.github.callpipe.internal.jobfile.report;

import org.jspecify.annotations.NullMarked;
