/** Settings, by flag or by job key, and the jobs, connections, sources and sinks made from them. */
@NullMarked
package io.github.callpipe.internal.config;

import org.jspecify.annotations.NullMarked;
