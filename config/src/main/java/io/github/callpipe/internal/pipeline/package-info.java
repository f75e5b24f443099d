/** Pipelines of Apache Hop and Kettle, as the jobs that they amount to. */
@NullMarked
package io.github.callpipe.internal.pipeline;

import org.jspecify.annotations.NullMarked;
