package io.github.callpipe;

import io.github.callpipe.internal.io.Sink;
import io.github.callpipe.internal.value.Field;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Hands rows to the caller's code once they are committed. */
final class ConsumerSink implements Sink {
    private final Consumer<? super Row> consumer;
    private List<Field> fields = List.of();
    private Iterable<@Nullable Object[]> rows = List.of();

    private ConsumerSink(Consumer<? super Row> consumer) {
        this.consumer = consumer;
    }

    static @Nullable Sink of(@Nullable Consumer<? super Row> consumer) {
        return consumer == null ? null : new ConsumerSink(consumer);
    }

    @Override
    public String name() {
        return "a consumer";
    }

    @Override
    public void prepare(List<Field> newFields, Iterable<@Nullable Object[]> newRows) {
        fields = newFields;
        rows = newRows;
    }

    @Override
    public void committed() throws IOException {
        try {
            rows.forEach(row -> consumer.accept(new Row(fields, row)));
        } catch (RuntimeException e) {
            throw new IOException("it threw " + e, e);
        }
    }

    @Override
    public void undone() {
        rows = List.of();
    }
}
