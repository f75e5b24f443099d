package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.spool.BinaryRowCodec;
import io.github.callpipe.internal.spool.ByteSpool;
import io.github.callpipe.io.Sink;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores a run's results or rejects in a file that preserves each value's type. The file is a series of packed records:
 * rows, preceded by a record of their fields. Only committed rows are written, and a record that was truncated by a
 * kill is ignored.
 */
final class StoredRows implements Sink.Resumable {
    /** The last value of each record is one of these two tags. */
    private static final Boolean IS_ROW = true;

    private static final Boolean IS_FIELDS = false;

    private final String name;
    private final Path path;
    private final boolean mustResume;
    private final ByteSpool pending = new ByteSpool();
    private final AtomicLong count = new AtomicLong();
    private long pendingRows;
    private List<Field> writtenFields = List.of();
    private List<Field> pendingFields = List.of();
    private long keptLength;
    private @Nullable FileOutputStream out;

    /**
     * Creates the sink.
     *
     * @param mustResume whether the run has already done work, which the engine would repeat if it started over
     */
    StoredRows(String name, Path path, boolean mustResume) {
        this.name = name;
        this.path = path;
        this.mustResume = mustResume;
    }

    /** Iterates over the rows in the file. Closing it closes the file. */
    static final class StoredRowReader implements Iterator<@Nullable Object[]>, Closeable {
        private final DataInputStream in;
        private List<Field> fields = List.of();
        private @Nullable Object @Nullable [] next;

        private StoredRowReader(Path path) throws IOException {
            in = new DataInputStream(new BufferedInputStream(
                    Files.exists(path) ? Files.newInputStream(path) : InputStream.nullInputStream()));
            readNext();
        }

        List<Field> fields() {
            return fields;
        }

        private void readNext() throws IOException {
            next = null;
            try {
                while (next == null) {
                    byte[] bytes = new byte[in.readInt()];
                    in.readFully(bytes);
                    @Nullable Object[] record = BinaryRowCodec.read(ByteBuffer.wrap(bytes));
                    @Nullable Object[] values = Arrays.copyOf(record, record.length - 1);
                    if (IS_ROW.equals(record[values.length])) {
                        next = values;
                    } else {
                        fields = Stream.of(values)
                                .map(field -> field((List<?>) requireNonNull(field)))
                                .toList();
                    }
                }
            } catch (EOFException e) {
                // The file ends here, after the last complete record.
            }
        }

        private static Field field(List<?> parts) {
            String kind = String.valueOf(parts.get(1));
            return new Field(
                    String.valueOf(parts.get(0)), Type.of(Type.Kind.valueOf(kind), kind), (String) parts.get(2), null);
        }

        @Override
        public boolean hasNext() {
            return next != null;
        }

        @Override
        public @Nullable Object[] next() {
            @Nullable Object[] row = Optional.ofNullable(next).orElseThrow();
            try {
                readNext();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return Arrays.copyOf(row, fields.size());
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }

    StoredRowReader read() throws IOException {
        return new StoredRowReader(path);
    }

    /** Returns the last counted number of rows plus the rows committed since. */
    long count() {
        return count.get();
    }

    long recount() throws IOException {
        try (StoredRowReader rows = read()) {
            long found = 0;
            for (; rows.hasNext(); rows.next()) {
                found++;
            }
            writtenFields = rows.fields();
            count.set(found);
            return found;
        }
    }

    @Override
    public String name() {
        return "the " + name;
    }

    @Override
    public String identity() {
        return name;
    }

    @Override
    public boolean mayRefuse(List<Field> fields) {
        return false;
    }

    @Override
    public void resumeAt(@Nullable String mark) throws IOException {
        keptLength = mark == null ? 0 : Long.parseLong(mark);
        JobErrors.require(
                mark == null ? !mustResume : keptLength <= path.toFile().length(),
                "This run cannot be resumed, because its record in the database or its " + name
                        + " have gone, or its job has changed.");
    }

    @Override
    public void resumeAtEnd() {
        keptLength = path.toFile().length();
    }

    @Override
    public String mark() throws IOException {
        requireNonNull(out).getFD().sync();
        return Long.toString(Files.size(path));
    }

    @Override
    public @Nullable List<String> open() throws IOException {
        out = new FileOutputStream(path.toFile(), true);
        out.getChannel().truncate(keptLength);
        recount();
        return keptLength == 0 ? null : Field.names(writtenFields);
    }

    @Override
    public void begin(List<Field> fields) throws IOException {
        prepare(fields, List.of());
        committed();
    }

    @Override
    public void prepare(List<Field> fields, Iterable<@Nullable Object[]> rows) throws IOException {
        undone();
        pendingFields = fields;
        if (!Field.names(fields).equals(Field.names(writtenFields))) {
            add(
                    fields.stream()
                            .map(field -> Arrays.asList(
                                    field.name(), field.type().kind().name(), field.format()))
                            .toArray(),
                    IS_FIELDS);
        }
        for (@Nullable Object[] row : rows) {
            add(row, IS_ROW);
            pendingRows++;
        }
    }

    private void add(@Nullable Object[] values, Boolean kind) throws IOException {
        @Nullable Object[] record = Arrays.copyOf(values, values.length + 1, Object[].class);
        record[values.length] = kind;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        BinaryRowCodec.write(new DataOutputStream(bytes), record);
        pending.write(ByteBuffer.allocate(Integer.BYTES).putInt(bytes.size()).array(), 0, Integer.BYTES);
        pending.write(bytes.toByteArray(), 0, bytes.size());
    }

    @Override
    public void committed() throws IOException {
        pending.copyTo(requireNonNull(out));
        writtenFields = pendingFields;
        count.addAndGet(pendingRows);
        undone();
    }

    @Override
    public void undone() {
        pending.close();
        pendingRows = 0;
    }

    /** Syncs the file, because the rows must be on disk before the run's state says that it is done. */
    @Override
    public void close() throws IOException {
        undone();
        try (FileOutputStream file = requireNonNull(out)) {
            file.getFD().sync();
        }
    }
}
