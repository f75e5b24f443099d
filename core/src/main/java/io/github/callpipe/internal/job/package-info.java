/** A job as plain data. Every front end builds the same model. */
@NullMarked
package io.github.callpipe.internal.job;

import org.jspecify.annotations.NullMarked;
