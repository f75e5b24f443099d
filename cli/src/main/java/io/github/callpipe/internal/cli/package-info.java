/** The callpipe command. */
@NullMarked
package io.github.callpipe.internal.cli;

import org.jspecify.annotations.NullMarked;
