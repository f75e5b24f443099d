package io.github.callpipe.internal.workbench;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.files.Sinks;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.Grouping;
import io.github.callpipe.internal.formats.Writing;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A run's results or rejects: a CSV file that each turn of the run adds to. Only what is known to be committed shows. */
final class Download {
    private static final int SHOWN = 200;

    private record Size(long rows, long bytes) {}

    private final String id = UUID.randomUUID().toString();
    private final Path file = Files.createTempFile("callpipe-", ".csv");
    private final String name;
    private final Writing writing;
    private final ShownRows shown = new ShownRows(SHOWN);
    private List<Field> fields = List.of();
    private Size committed = new Size(0, 0);

    /** With the rows of a transaction whose outcome is not known yet. */
    private long prepared;

    Download(String name, boolean spreadsheetSafe) throws IOException {
        this.name = name;
        this.writing = new Writing(Format.CSV, null, true, Grouping.AUTO, spreadsheetSafe);
    }

    /** For one turn. */
    Sink sink() {
        return new Adding((Sink.Resumable) Sinks.file(file, writing));
    }

    synchronized long count() {
        return committed.rows();
    }

    synchronized Map<String, Object> asJson() {
        return shown.asJson(fields, committed.rows());
    }

    void copyTo(OutputStream out) throws IOException {
        long length;
        synchronized (this) {
            length = committed.bytes();
        }
        try (FileChannel in = FileChannel.open(file)) {
            for (long sent = 0, part = 1; sent < length && part > 0; sent += part) {
                part = in.transferTo(sent, length - sent, Channels.newChannel(out));
            }
        }
    }

    /** All that is in the file has been committed. */
    synchronized void confirm() throws IOException {
        committed = new Size(prepared, Files.size(file));
    }

    private synchronized void cutTo(long rows) {
        prepared = rows;
        shown.cutTo(rows);
    }

    synchronized void remove() {
        shown.cutTo(0);
        TemporaryFiles.remove(() -> Files.deleteIfExists(file));
    }

    private final class Adding implements Sink.Resumable {
        private final Sink.Resumable csv;
        private boolean isPlaced;

        Adding(Sink.Resumable csv) {
            this.csv = csv;
        }

        @Override
        public String name() {
            return "the " + name;
        }

        @Override
        public boolean mayRefuse(List<Field> known) {
            return csv.mayRefuse(known);
        }

        /** The same for all runs, so that one can go on where another stopped. */
        @Override
        public String identity() {
            return name();
        }

        @Override
        public String mark() throws IOException {
            synchronized (Download.this) {
                return id + " " + prepared + " " + csv.mark();
            }
        }

        /** The rows up to another run's mark are in that run's download. */
        @Override
        public void resumeAt(@Nullable String mark) throws IOException {
            List<String> parts = mark == null ? List.of("") : List.of(mark.split(" ", 3));
            isPlaced = parts.get(0).equals(id);
            csv.resumeAt(isPlaced ? parts.get(2) : null);
            if (isPlaced) {
                cutTo(Long.parseLong(parts.get(1)));
            }
        }

        @Override
        public void resumeAtEnd() throws IOException {
            resumeAt(null);
        }

        @Override
        public @Nullable List<String> open() throws IOException {
            synchronized (Download.this) {
                if (!isPlaced) {
                    cutTo(committed.rows());
                    try (FileChannel whole = FileChannel.open(file, StandardOpenOption.WRITE)) {
                        whole.truncate(committed.bytes());
                    }
                }
                List<String> existing = csv.open();
                confirm();
                return existing;
            }
        }

        @Override
        public void begin(List<Field> known) throws IOException {
            csv.begin(known);
            synchronized (Download.this) {
                fields = known;
                confirm();
            }
        }

        @Override
        public void prepare(List<Field> known, Iterable<@Nullable Object[]> rows) throws IOException {
            cutTo(count());
            csv.prepare(known, () -> counting(known, rows.iterator()));
        }

        private Iterator<@Nullable Object[]> counting(List<Field> known, Iterator<@Nullable Object[]> rows) {
            return new Iterator<>() {
                @Override
                public boolean hasNext() {
                    return rows.hasNext();
                }

                @Override
                public @Nullable Object[] next() {
                    @Nullable Object[] row = rows.next();
                    synchronized (Download.this) {
                        fields = known;
                        shown.add(known, row);
                        prepared++;
                    }
                    return row;
                }
            };
        }

        @Override
        public void committed() throws IOException {
            csv.committed();
            confirm();
        }

        @Override
        public void undone() throws IOException {
            csv.undone();
            cutTo(count());
        }

        @Override
        public void close() throws IOException {
            csv.close();
        }
    }
}
