/** Tries Callpipe's promises on a database, through the public API. What differs by database is in the YAML files. */
@NullMarked
package io.github.callpipe.internal.selftest;

import org.jspecify.annotations.NullMarked;
