package io.github.callpipe.internal.server;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** A thread-safe cache that keeps expensive values for a short time. */
final class Recent<K, V> {
    private static final int MOST = 1000;

    private record Kept<V>(V value, long since) {}

    private final Map<K, Kept<V>> kept = new ConcurrentHashMap<>();

    V get(K key, Supplier<V> make) {
        Kept<V> found = kept.get(key);
        if (found == null || System.nanoTime() - found.since() > Limits.PLANS_KEPT.toNanos()) {
            found = new Kept<>(make.get(), System.nanoTime());
            if (kept.size() >= MOST) {
                kept.clear();
            }
            kept.put(key, found);
        }
        return found.value();
    }

    void forget(K key) {
        kept.remove(key);
    }
}
