/** What a routine's source code shows about its behaviour. A hint may make a run more careful, but never bolder. */
@NullMarked
package io.github.callpipe.internal.dialect.hint;

import org.jspecify.annotations.NullMarked;
