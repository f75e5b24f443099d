/** Throwaway database servers and a faulty network, for tests and benchmarks. */
@NullMarked
package io.github.callpipe.testkit;

import org.jspecify.annotations.NullMarked;
