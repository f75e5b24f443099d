/** Where rows come from and go to, as the run loop sees it. */
@NullMarked
package io.github.callpipe.internal.io;

import org.jspecify.annotations.NullMarked;
