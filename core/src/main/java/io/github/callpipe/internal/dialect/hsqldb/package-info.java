/** HSQLDB. It mostly runs in the same process, where batches would gain too little. */
@NullMarked
package io.github.callpipe.internal.dialect.hsqldb;

import org.jspecify.annotations.NullMarked;
