/** The run loop's decisions. Nothing here touches a database. */
@NullMarked
package io.github.callpipe.internal.engine.policy;

import org.jspecify.annotations.NullMarked;
