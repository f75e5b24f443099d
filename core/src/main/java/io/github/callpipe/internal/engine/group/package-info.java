/** Makes groups of neighbouring rows. */
@NullMarked
package io.github.callpipe.internal.engine.group;

import org.jspecify.annotations.NullMarked;
