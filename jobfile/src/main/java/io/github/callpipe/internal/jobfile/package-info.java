/** Settings, by flag or by job key, and the jobs, connections, sources and sinks made from them. */
@NullMarked
package io.github.callpipe.internal.jobfile;

import org.jspecify.annotations.NullMarked;
