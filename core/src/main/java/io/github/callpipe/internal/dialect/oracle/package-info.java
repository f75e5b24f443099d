/** Oracle Database 12.2 and later. Written from its manuals, and not run against a server. */
@NullMarked
package io.github.callpipe.internal.dialect.oracle;

import org.jspecify.annotations.NullMarked;
