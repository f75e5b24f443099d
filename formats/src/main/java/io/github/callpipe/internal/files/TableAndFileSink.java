package io.github.callpipe.internal.files;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.io.Sink;
import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Writes the same rows both to a table on another connection and to a file. */
public record TableAndFileSink(Sink table, Sink file) implements Sink {
    @Override
    public String name() {
        return table.name() + " and " + file.name();
    }

    @Override
    public void expectDecimalCommas(Predicate<String> inColumn) {
        table.expectDecimalCommas(inColumn);
    }

    @Override
    public void check(List<Field> fields) {
        table.check(fields);
        file.check(fields);
    }

    @Override
    public boolean wantsGroups() {
        return file.wantsGroups();
    }

    @Override
    public void groups(Iterator<Long> sizes) {
        file.groups(sizes);
    }

    @Override
    public void resumeAtEnd() throws IOException {
        file.resumeAtEnd();
    }

    @Override
    public void claim() throws IOException {
        table.claim();
        file.claim();
    }

    @Override
    public void release() throws IOException {
        both(table::release, file::release);
    }

    @Override
    public @Nullable List<String> open() throws IOException {
        table.open();
        return file.open();
    }

    @Override
    public void begin(List<Field> fields) throws IOException {
        table.begin(fields);
        file.begin(fields);
    }

    @Override
    public void prepare(List<Field> fields, Iterable<@Nullable Object[]> rows) throws IOException {
        table.prepare(fields, rows);
        file.prepare(fields, rows);
    }

    @Override
    public void committed() throws IOException {
        both(table::committed, file::committed);
    }

    @Override
    public void undone() throws IOException {
        both(table::undone, file::undone);
    }

    @Override
    public void close() throws IOException {
        both(table::close, file::close);
    }

    /** Runs both actions, the second even if the first fails. */
    private static void both(Closeable first, Closeable second) throws IOException {
        try (second) {
            first.close();
        }
    }
}
