package io.github.callpipe.internal.journal.entry;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.spool.BinaryRowCodec;
import io.github.callpipe.internal.spool.Spool;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Defines the content of the journal's entries. An entry that Callpipe writes is a sequence of records, packed and
 * Base64-encoded. An entry that the server's loop writes has the format of {@link RowCommits.LoopJournalSql}. There are five
 * kinds of record, and all but the first begin with a row's encoded mark. They hold:
 * <ul>
 * <li>null, and the names of
 * the output's and the input's fields, which apply to the following records;
 * <li>the number of output rows, which
 * follow as records, and the bits of its {@link RowSuccess};
 * <li>a failure's SQLSTATE and message, and whether its work
 * was rolled back;
 * <li>null, and the number of pieces of the loop's report, which follow as records;
 * <li>nothing more,
 * for a call that has started.
 * </ul>
 * <p>The most common record has a short form: a byte of flags, the row's number and its checksum. No other record
 * begins with an odd byte.
 */
public final class JournalFormat {
    /** After Base64 encoding, this size is still well below the smallest default packet limit of any server. */
    private static final int ENTRY_FLUSH_BYTES = 256 << 10;

    private static final int SHORT_FORM = 1;
    private static final int HAS_OUTPUT = 2;

    private JournalFormat() {}

    /** Receives the content of each entry in turn. */
    public interface EntryConsumer {
        void add(String content) throws SQLException;
    }

    public static @Nullable Object[] fieldNamesRecord(List<String> output, List<String> input) {
        return new Object[] {null, output, input};
    }

    private static @Nullable Object[] successRecord(RowFingerprint row, long outputRows, RowSuccess success) {
        return new Object[] {row.encode(), outputRows, success.toBits()};
    }

    public static @Nullable Object[] failureRecord(RowFingerprint row, Failure failure) {
        return new Object[] {row.encode(), failure.sqlState(), failure.message(), failure.rolledBack()};
    }

    public static String startEntry(RowFingerprint row) {
        return row.encode() + RowCommits.LoopJournalSql.STARTED_MARKER;
    }

    /** Packs records into entries of a bounded size. */
    public static final class RecordPacker {
        private final EntryConsumer entryConsumer;
        private final UnsynchronizedByteBuffer bytes = new UnsynchronizedByteBuffer();
        private final DataOutputStream out = new DataOutputStream(bytes);

        public RecordPacker(EntryConsumer entryConsumer) {
            this.entryConsumer = entryConsumer;
        }

        public void add(@Nullable Object[] record) throws SQLException {
            write(out, record);
            flushIfFull();
        }

        /** Adds the record of a successful row. The row's output rows must be added next. */
        public void addSuccess(RowFingerprint row, long outputRows, RowSuccess success) throws SQLException {
            if (!row.fitsShortForm() || outputRows > 1) {
                add(successRecord(row, outputRows, success));
                return;
            }
            bytes.writeBytes(ByteBuffer.allocate(1 + 2 * Long.BYTES)
                    .put((byte) (SHORT_FORM | (outputRows == 1 ? HAS_OUTPUT : 0) | success.toBits()))
                    .putLong(row.number())
                    .putLong(row.checksum())
                    .array());
            flushIfFull();
        }

        private void flushIfFull() throws SQLException {
            if (bytes.size() > ENTRY_FLUSH_BYTES) {
                flush();
            }
        }

        public void flush() throws SQLException {
            if (bytes.size() > 0) {
                entryConsumer.add(bytes.base64());
                bytes.reset();
            }
        }
    }

    /** A byte buffer that, unlike its superclass, takes no lock for each byte. */
    private static final class UnsynchronizedByteBuffer extends ByteArrayOutputStream {
        @Override
        @SuppressWarnings("UnsynchronizedOverridesSynchronized") // Only one thread writes to the buffer.
        public void write(int b) {
            if (count == buf.length) {
                buf = Arrays.copyOf(buf, 2 * buf.length);
            }
            buf[count++] = (byte) b;
        }

        String base64() {
            return Base64.getUrlEncoder().withoutPadding().encodeToString(toByteArray());
        }
    }

    private static void write(DataOutputStream out, @Nullable Object[] record) {
        try {
            BinaryRowCodec.write(out, record);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String encode(@Nullable Object[] record) {
        UnsynchronizedByteBuffer bytes = new UnsynchronizedByteBuffer();
        write(new DataOutputStream(bytes), record);
        return bytes.base64();
    }

    public static ByteBuffer decode(String text) {
        return ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
    }

    private static @Nullable Object[] read(ByteBuffer bytes) {
        if ((bytes.get(bytes.position()) & SHORT_FORM) == 0) {
            return BinaryRowCodec.read(bytes);
        }
        int flags = bytes.get();
        long number = bytes.getLong();
        return successRecord(
                new RowFingerprint(number, 0, bytes.getLong(), "", number, List.of()),
                (flags & HAS_OUTPUT) == 0 ? 0 : 1,
                RowSuccess.ofBits(flags));
    }

    /** Decodes the entries of one writer, which must be passed in order, into records. */
    public static final class RecordUnpacker implements Consumer<String>, AutoCloseable {
        private final Consumer<@Nullable Object[]> records;
        private final Spool earlierPieces = new Spool();

        public RecordUnpacker(Consumer<@Nullable Object[]> records) {
            this.records = records;
        }

        @Override
        public void accept(String content) {
            int report = content.indexOf(RowCommits.LoopJournalSql.REPORT_MARKER);
            if (report >= 0) {
                earlierPieces.add(new Object[] {content.substring(report + 1)});
                if (report > 0) {
                    records.accept(new Object[] {content.substring(0, report), null, earlierPieces.size()});
                    earlierPieces.forEach(records);
                    earlierPieces.close();
                }
                return;
            }
            // Report pieces without a final piece come from a call that committed them and then failed.
            earlierPieces.close();
            if (content.charAt(content.length() - 1) == RowCommits.LoopJournalSql.STARTED_MARKER) {
                records.accept(new Object[] {content.substring(0, content.length() - 1)});
            } else {
                for (ByteBuffer bytes = decode(content); bytes.hasRemaining(); ) {
                    records.accept(read(bytes));
                }
            }
        }

        @Override
        public void close() {
            earlierPieces.close();
        }
    }

    /** Returns how many of the following records belong to this record. */
    public static long payloadRecordCount(@Nullable Object[] record) {
        if (record[0] == null || record.length != 3) {
            return 0;
        }
        return (Long) requireNonNull(record[1] == null ? record[2] : record[1]);
    }

    /** Maps the values to another list of fields, by name. Any values beyond the fields stay at the end. */
    public static @Nullable Object[] remapByName(@Nullable Object[] values, List<String> from, List<String> to) {
        if (from.equals(to)) {
            return values;
        }
        int extra = Math.max(0, values.length - from.size());
        @Nullable Object[] moved = new Object[to.size() + extra];
        for (int i = 0; i < Math.min(from.size(), values.length); i++) {
            if (to.contains(from.get(i))) {
                moved[to.indexOf(from.get(i))] = values[i];
            }
        }
        System.arraycopy(values, values.length - extra, moved, to.size(), extra);
        return moved;
    }
}
