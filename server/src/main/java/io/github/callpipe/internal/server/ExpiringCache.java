package io.github.callpipe.internal.server;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** A thread-safe cache that keeps expensive values for a short time. */
final class ExpiringCache<K, V> {
    private static final int MAX_ENTRIES = 1000;

    private record TimestampedValue<V>(V value, long since) {}

    private final Map<K, TimestampedValue<V>> kept = new ConcurrentHashMap<>();

    V get(K key, Supplier<V> make) {
        TimestampedValue<V> found = kept.get(key);
        if (found == null || System.nanoTime() - found.since() > ServerLimits.PLAN_CACHE_TTL.toNanos()) {
            found = new TimestampedValue<>(make.get(), System.nanoTime());
            if (kept.size() >= MAX_ENTRIES) {
                kept.clear();
            }
            kept.put(key, found);
        }
        return found.value();
    }

    void invalidate(K key) {
        kept.remove(key);
    }
}
