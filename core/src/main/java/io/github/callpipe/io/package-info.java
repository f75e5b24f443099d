/** Where rows come from and go to, and who is told about a run. */
@NullMarked
package io.github.callpipe.io;

import org.jspecify.annotations.NullMarked;
