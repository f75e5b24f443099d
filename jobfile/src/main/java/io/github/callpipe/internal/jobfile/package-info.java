/** Builds jobs, connections, sources and sinks from flags and job files. */
@NullMarked
package io.github.callpipe.internal.jobfile;

import org.jspecify.annotations.NullMarked;
