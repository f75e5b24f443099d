/** Imports the pipelines of Apache Hop and Kettle as jobs. */
@NullMarked
package io.github.callpipe.internal.hop;

import org.jspecify.annotations.NullMarked;
