package io.github.callpipe.internal.dialect;

/**
 * How far a batch may go.
 *
 * @param failures how many failing calls it may pass over; it stops at the next one
 * @param millis after this long it starts no further call
 * @param isolate false where a failure undoes the whole transaction anyway, so that it may take earlier calls with it
 */
public record Allowance(long failures, long millis, boolean isolate) {}
