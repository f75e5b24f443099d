package io.github.callpipe.internal.job;

/** What to do with each row, and under which rules. Where rows come from and go to is the front end's part. */
public record Job(CallSpec call, Policy policy, Range range) {}
