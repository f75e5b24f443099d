/** The workbench: the routes behind its page, and the runs that it asks for. */
@NullMarked
package io.github.callpipe.internal.workbench;

import org.jspecify.annotations.NullMarked;
