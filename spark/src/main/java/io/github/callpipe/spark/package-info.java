/** Callpipe for Apache Spark. */
@NullMarked
package io.github.callpipe.spark;

import org.jspecify.annotations.NullMarked;
