/** Benchmarks: each contender does the same calls in one run, and rates are compared only within that run. */
@NullMarked
package io.github.callpipe.bench;

import org.jspecify.annotations.NullMarked;
