/** The HTTP API and the workbench. */
@NullMarked
package io.github.callpipe.internal.server;

import org.jspecify.annotations.NullMarked;
