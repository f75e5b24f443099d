/** What runs on the driver and in the tasks. */
@NullMarked
package io.github.callpipe.internal.spark;

import org.jspecify.annotations.NullMarked;
