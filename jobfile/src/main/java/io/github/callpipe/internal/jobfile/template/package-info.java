/** The language of a job's templates. */
@NullMarked
package io.github.callpipe.internal.jobfile.template;

import org.jspecify.annotations.NullMarked;
