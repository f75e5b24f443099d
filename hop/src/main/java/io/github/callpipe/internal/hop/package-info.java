/** Pipelines of Apache Hop and Kettle, as the jobs that they amount to. */
@NullMarked
package io.github.callpipe.internal.hop;

import org.jspecify.annotations.NullMarked;
