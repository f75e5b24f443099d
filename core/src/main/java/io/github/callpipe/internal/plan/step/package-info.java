/** Steps, which turn one row into zero or more rows by running something in the database. */
@NullMarked
package io.github.callpipe.internal.plan.step;

import org.jspecify.annotations.NullMarked;
