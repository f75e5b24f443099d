/** The code that runs on Spark's driver and in its tasks. */
@NullMarked
package io.github.callpipe.internal.spark;

import org.jspecify.annotations.NullMarked;
