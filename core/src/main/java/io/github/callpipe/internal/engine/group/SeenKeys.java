package io.github.callpipe.internal.engine.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.value.JsonText;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the keys of the groups seen so far. While the keys ascend, none can repeat, so they are only spooled. After
 * that, each key is stored in a hash table as 16 bytes of its SHA-256.
 */
final class SeenKeys implements AutoCloseable {
    private static final Comparator<String> AS_NUMBERS =
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

    private final List<Comparator<String>> orders = new ArrayList<>(List.of(AS_NUMBERS, Comparator.naturalOrder()));
    private final Spool ascending = new Spool();
    private final MessageDigest sha = RowDigest.sha256();
    private @Nullable List<String> last;

    /** Each slot is a pair of longs. The first long is odd in a used slot, and zero in a free slot. */
    private long[] table = new long[1 << 10];

    private int size;

    /** Returns false if the key has been added before. */
    boolean add(List<String> key) {
        List<String> before = last;
        last = key;
        orders.removeIf(order -> before != null
                && Arrays.compare(before.toArray(String[]::new), key.toArray(String[]::new), order) >= 0);
        if (!orders.isEmpty()) {
            ascending.add(key.toArray());
            return true;
        }
        ascending.forEach(this::addHashed);
        ascending.close();
        return addHashed(key.toArray());
    }

    private boolean addHashed(@Nullable Object[] key) {
        if (size * 8L > table.length * 3L) {
            long[] old = table;
            table = new long[2 * old.length];
            for (int i = 0; i < old.length; i += 2) {
                if (old[i] != 0) {
                    put(old[i], old[i + 1]);
                }
            }
        }
        ByteBuffer digest =
                ByteBuffer.wrap(sha.digest(JsonText.of(Arrays.asList(key)).getBytes(UTF_8)));
        size++;
        return put(digest.getLong() | 1, digest.getLong());
    }

    private boolean put(long first, long second) {
        int mask = table.length - 2;
        for (int i = (int) second & mask; ; i = (i + 2) & mask) {
            if (table[i] == 0) {
                table[i] = first;
                table[i + 1] = second;
                return true;
            } else if (table[i] == first && table[i + 1] == second) {
                return false;
            }
        }
    }

    @Override
    public void close() {
        ascending.close();
    }
}
