package io.github.callpipe.internal.mapping;

import io.github.callpipe.Row;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Passes rows to the caller's code as objects once they are committed. The objects are created before the commit, so
 * that no conversion can fail after it.
 */
public final class ObjectSink<T> implements Sink {
    /** The objects of a larger transaction are not held in memory, but created a second time after the commit. */
    private static final int MOST_HELD = 10_000;

    private final Class<T> type;
    private final Consumer<? super T> consumer;
    private final Runnable afterEach;
    private List<Field> fields = List.of();
    private @Nullable Function<@Nullable Object[], @Nullable T> maker;
    private Iterable<@Nullable Object[]> rows = List.of();
    private @Nullable List<@Nullable T> held;

    /** @param afterEach runs after the rows of each transaction have been delivered */
    public ObjectSink(Class<T> type, Consumer<? super T> consumer, Runnable afterEach) {
        this.afterEach = afterEach;
        this.type = type;
        this.consumer = consumer;
    }

    @Override
    public String name() {
        return "a consumer";
    }

    @Override
    public void check(List<Field> known) {
        try {
            // An empty input has no fields, and produces no rows.
            if (!known.isEmpty()) {
                maker(known);
            }
        } catch (ClassCastException e) {
            throw Problem.refused(
                    "The output cannot be made into " + type.getSimpleName() + ": " + e.getMessage() + ".");
        }
    }

    @Override
    public boolean mayRefuse(List<Field> known) {
        return !type.isAssignableFrom(Row.class);
    }

    private Function<@Nullable Object[], @Nullable T> maker(List<Field> known) {
        if (maker == null || !known.equals(fields)) {
            maker = Casts.ofRows(known, type);
            fields = known;
        }
        return maker;
    }

    @Override
    public void prepare(List<Field> known, Iterable<@Nullable Object[]> newRows) throws IOException {
        rows = newRows;
        held = null;
        try {
            Function<@Nullable Object[], @Nullable T> make = maker(known);
            if (!type.isAssignableFrom(Row.class)) {
                List<@Nullable T> made = new ArrayList<>();
                for (@Nullable Object[] row : newRows) {
                    T object = make.apply(row);
                    if (made.size() <= MOST_HELD) {
                        made.add(object);
                    }
                }
                held = made.size() <= MOST_HELD ? made : null;
            }
        } catch (ClassCastException e) {
            throw new IOException("it cannot be made into " + type.getSimpleName() + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void committed() throws IOException {
        try {
            if (held != null) {
                held.forEach(consumer);
            } else {
                Function<@Nullable Object[], @Nullable T> make = maker(fields);
                rows.forEach(row -> consumer.accept(make.apply(row)));
            }
            afterEach.run();
        } catch (RuntimeException e) {
            throw new IOException("it threw " + e, e);
        } finally {
            undone();
        }
    }

    @Override
    public void undone() {
        rows = List.of();
        held = null;
    }
}
