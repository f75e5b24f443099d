/** Java records and a typed client, from signatures. */
@NullMarked
package io.github.callpipe.internal.codegen;

import org.jspecify.annotations.NullMarked;
