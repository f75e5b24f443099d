package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.engine.reject.RejectRowFormat;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.journal.entry.CheckpointEntry;
import io.github.callpipe.internal.journal.entry.JournalFormat;
import io.github.callpipe.internal.journal.entry.RowFingerprint;
import io.github.callpipe.internal.journal.tables.CallpipeTable;
import io.github.callpipe.internal.journal.tables.CallpipeTables;
import io.github.callpipe.internal.journal.tables.CheckpointTable;
import io.github.callpipe.internal.plan.row.RowSuccess;
import io.github.callpipe.internal.spool.BinaryRowCodec;
import io.github.callpipe.internal.spool.Spool;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Moves the data that a parallel run of format version 2 left in the table {@code callpipe_checkpoint_part} into the
 * journal.
 *
 * <p>A part is a sequence of records, packed and Base64-encoded, that begins with the names of the output's fields. In
 * a checkpoint by position, each row then has its number and digest, followed either by its error's SQLSTATE, its
 * message and whether it was rolled back, or by the number of output rows that follow and whether the call returned
 * nothing. In a series, the names of the input's fields come second. Each row then has its number, its file, its rows
 * in that file, their checksum, and the numbers of output rows, rejects and rows without a result that follow.
 */
final class PartTableMigration {
    static final String TABLE_NAME = "callpipe_checkpoint_part";

    /** These constants are the offsets of a reject's error fields after the input's fields. */
    private static final int ERROR_ROW = 0;

    private static final int ERROR_RAW = 4;
    private static final int ERROR_FILE = 5;

    private final JournalFormat.RecordPacker journal;

    private PartTableMigration(JournalFormat.RecordPacker journal) {
        this.journal = journal;
    }

    /** The run that holds the checkpoint calls this outside any transaction. */
    static void run(JobConnection connection, CheckpointTable checkpoint, JournalTable journal) throws SQLException {
        CallpipeTable found = checkpoint.mayHaveParts() ? new CallpipeTables(connection).find(TABLE_NAME) : null;
        if (found == null) {
            return;
        }
        String parts = found.fullName();
        TrackedConnection link = connection.link();
        // Each connection of a version 2 run has a row that its transactions update. Deleting that row waits for any
        // commit in progress, and makes any later commit fail.
        link.update("DELETE FROM " + parts + " WHERE name = ? AND part LIKE 'connection %'", checkpoint.name());
        CheckpointEntry entry = checkpoint.lockAndRead();
        if (entry == null || !entry.hasParts()) {
            return;
        }
        long writer = Journal.newWriterId();
        long[] next = {JournalTable.NAMES_ENTRY};
        PartTableMigration migration = new PartTableMigration(
                new JournalFormat.RecordPacker(content -> journal.insert(link, writer, next[0]++, content)));
        connection.transaction().runInOwnTransaction(false, () -> {
            for (String part : link.query(
                    "SELECT DISTINCT part FROM " + parts + " WHERE name = ?",
                    row -> row.getString(1),
                    checkpoint.name())) {
                try (Spool records = new Spool()) {
                    link.query(
                            "SELECT content FROM " + parts + " WHERE name = ? AND part = ? ORDER BY piece",
                            row -> unpack(row.getString(1), records),
                            checkpoint.name(),
                            part);
                    migration.migratePart(records.iterator(), entry.series() != null);
                }
            }
            migration.journal.flush();
            link.update("DELETE FROM " + parts + " WHERE name = ?", checkpoint.name());
            checkpoint.raiseVersion();
        });
        connection.cleanUpAfterRun();
    }

    private static boolean unpack(String content, Spool records) {
        for (ByteBuffer bytes = ByteBuffer.wrap(Base64.getDecoder().decode(content)); bytes.hasRemaining(); ) {
            records.add(BinaryRowCodec.read(bytes));
        }
        return true;
    }

    private void migratePart(Iterator<@Nullable Object[]> part, boolean isSeries) throws SQLException {
        List<String> output = names(part.next());
        List<String> input = isSeries ? names(part.next()) : List.of();
        journal.add(JournalFormat.fieldNamesRecord(output, input));
        while (part.hasNext()) {
            if (isSeries) {
                migrateRowOfSeries(part, input.size());
            } else {
                migrateRowByPosition(part);
            }
        }
    }

    private static List<String> names(@Nullable Object[] record) {
        return Arrays.stream(record).map(String::valueOf).toList();
    }

    private static long number(@Nullable Object value) {
        return (Long) requireNonNull(value);
    }

    private void migrateRowByPosition(Iterator<@Nullable Object[]> part) throws SQLException {
        @Nullable Object[] head = part.next();
        RowFingerprint mark = new RowFingerprint(
                number(head[0]),
                0,
                HexFormat.fromHexDigitsToLong(String.valueOf(head[1])),
                "",
                number(head[0]),
                List.of());
        if (head[2] instanceof String sqlState) {
            Failure failure = new Failure(sqlState, 0, String.valueOf(head[3]));
            journal.add(JournalFormat.failureRecord(
                    mark, Boolean.TRUE.equals(head[4]) ? failure : failure.asNotRolledBack()));
            return;
        }
        journal.addSuccess(
                mark, number(head[2]), new RowSuccess(!Boolean.TRUE.equals(head[3]), number(head[2]) > 0, false));
        for (long i = 0; i < number(head[2]); i++) {
            journal.add(part.next());
        }
    }

    private void migrateRowOfSeries(Iterator<@Nullable Object[]> part, int width) throws SQLException {
        @Nullable Object[] head = part.next();
        List<@Nullable Object[]> output =
                Stream.generate(part::next).limit(number(head[4])).toList();
        List<@Nullable Object[]> rejects =
                Stream.generate(part::next).limit(number(head[5])).toList();
        List<@Nullable Object[]> withoutResult =
                Stream.generate(part::next).limit(number(head[6])).toList();
        RowNumberSet rows = RowNumberSet.parse(String.valueOf(head[2]));
        List<List<@Nullable Object>> lines = new ArrayList<>();
        for (@Nullable Object[] line : rejects.isEmpty() ? withoutResult : rejects) {
            List<@Nullable Object> values = new ArrayList<>(Arrays.asList(line).subList(0, width));
            values.add(rejects.isEmpty() ? null : line[width + ERROR_RAW]);
            lines.add(values);
        }
        // In a checkpoint by key, only a reject records which file it came from.
        boolean isPlaced = !rejects.isEmpty() && rejects.get(0).length > width + ERROR_FILE;
        RowFingerprint mark = new RowFingerprint(
                number(head[0]),
                rows.last() - rows.first(),
                number(head[3]),
                String.valueOf(isPlaced ? rejects.get(0)[width + ERROR_FILE] : head[1]),
                isPlaced ? number(rejects.get(0)[width + ERROR_ROW]) : rows.first(),
                lines);
        if (rejects.isEmpty()) {
            journal.addSuccess(mark, output.size(), new RowSuccess(withoutResult.isEmpty(), !output.isEmpty(), false));
        } else {
            journal.add(JournalFormat.failureRecord(mark, RejectRowFormat.readFailure(rejects.get(0), width)));
        }
        for (@Nullable Object[] row : output) {
            journal.add(row);
        }
    }
}
