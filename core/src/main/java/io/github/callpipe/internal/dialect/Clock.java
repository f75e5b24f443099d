package io.github.callpipe.internal.dialect;

import java.util.concurrent.locks.LockSupport;

/** The source of time for a run's decisions, pauses and stored timestamps. Tests pass one that they move themselves. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long nanoTime() {
            return System.nanoTime();
        }

        @Override
        public long epochMillis() {
            return System.currentTimeMillis();
        }

        @Override
        public void sleep(long nanos) {
            LockSupport.parkNanos(nanos);
        }
    };

    /** Only the difference between two of these values has a meaning. */
    long nanoTime();

    long epochMillis();

    /** It may return early. */
    void sleep(long nanos);
}
