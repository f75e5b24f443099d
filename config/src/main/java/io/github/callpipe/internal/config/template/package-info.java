/** The language of a job's templates. */
@NullMarked
package io.github.callpipe.internal.config.template;

import org.jspecify.annotations.NullMarked;
