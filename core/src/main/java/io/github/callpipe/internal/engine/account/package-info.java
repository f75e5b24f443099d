/** Accounts for a job's rows: their counts, their control totals, the causes of rejects, and the runs that did them. */
@NullMarked
package io.github.callpipe.internal.engine.account;

import org.jspecify.annotations.NullMarked;
