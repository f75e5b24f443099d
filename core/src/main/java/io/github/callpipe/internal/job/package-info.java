/** The one job model, into which every front end puts what it was asked. */
@NullMarked
package io.github.callpipe.internal.job;

import org.jspecify.annotations.NullMarked;
