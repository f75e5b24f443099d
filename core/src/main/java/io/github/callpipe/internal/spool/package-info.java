/** Where rows and bytes wait for a commit: in memory, and past a limit in a temporary file. */
@NullMarked
package io.github.callpipe.internal.spool;

import org.jspecify.annotations.NullMarked;
