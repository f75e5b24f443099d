package io.github.callpipe.internal.value.mapping;

import io.github.callpipe.Row;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.message.JobErrors;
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
    private static final int MAX_BUFFERED_OBJECTS = 10_000;

    private final Class<T> type;
    private final Consumer<? super T> consumer;
    private final Runnable afterEachTransaction;
    private List<Field> fields = List.of();
    private @Nullable Function<@Nullable Object[], @Nullable T> rowMapper;
    private Iterable<@Nullable Object[]> rows = List.of();
    private @Nullable List<@Nullable T> bufferedObjects;

    /** @param afterEachTransaction runs after the rows of each transaction have been delivered */
    public ObjectSink(Class<T> type, Consumer<? super T> consumer, Runnable afterEachTransaction) {
        this.afterEachTransaction = afterEachTransaction;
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
                rowMapper(known);
            }
        } catch (ClassCastException e) {
            throw JobErrors.refused(
                    "The output cannot be made into " + type.getSimpleName() + ": " + e.getMessage() + ".");
        }
    }

    @Override
    public boolean mayRefuse(List<Field> known) {
        return !type.isAssignableFrom(Row.class);
    }

    private Function<@Nullable Object[], @Nullable T> rowMapper(List<Field> known) {
        if (rowMapper == null || !known.equals(fields)) {
            rowMapper = JavaCasts.rowMapper(known, type);
            fields = known;
        }
        return rowMapper;
    }

    @Override
    public void prepare(List<Field> known, Iterable<@Nullable Object[]> newRows) throws IOException {
        rows = newRows;
        bufferedObjects = null;
        try {
            Function<@Nullable Object[], @Nullable T> make = rowMapper(known);
            if (!type.isAssignableFrom(Row.class)) {
                List<@Nullable T> made = new ArrayList<>();
                for (@Nullable Object[] row : newRows) {
                    T object = make.apply(row);
                    if (made.size() <= MAX_BUFFERED_OBJECTS) {
                        made.add(object);
                    }
                }
                bufferedObjects = made.size() <= MAX_BUFFERED_OBJECTS ? made : null;
            }
        } catch (ClassCastException e) {
            throw new IOException("it cannot be made into " + type.getSimpleName() + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void committed() throws IOException {
        try {
            if (bufferedObjects != null) {
                bufferedObjects.forEach(consumer);
            } else {
                Function<@Nullable Object[], @Nullable T> make = rowMapper(fields);
                rows.forEach(row -> consumer.accept(make.apply(row)));
            }
            afterEachTransaction.run();
        } catch (RuntimeException e) {
            throw new IOException("it threw " + e, e);
        } finally {
            undone();
        }
    }

    @Override
    public void undone() {
        rows = List.of();
        bufferedObjects = null;
    }
}
