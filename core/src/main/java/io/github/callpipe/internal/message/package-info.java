/** Messages as data: their words, the settings that they mention, and the remedies that they offer. */
@NullMarked
package io.github.callpipe.internal.message;

import org.jspecify.annotations.NullMarked;
