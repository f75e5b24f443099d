package io.github.callpipe.internal.journal;

import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.journal.entry.JournalFormat;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.sql.SQLException;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/**
 * Supplies the SQL with which a loop in the server writes the journal for one batch.
 *
 * @param span the entry numbers that the batch may use
 */
record ServerJournal(Journal journal, JournalTable.EntryRange span, LongFunction<WorkRow> rows)
        implements RowCommits.LoopJournalSql {
    @Override
    public long firstEntry() {
        return span.first();
    }

    @Override
    public long lockKey() {
        return journal.table().journalId();
    }

    @Override
    public String rowHeader(long row) {
        return journal.records().markWithValues(rows.apply(row)).encode();
    }

    @Override
    public String signSql(String entry) {
        return journal.table().updateSignatureSql(span.writer(), entry);
    }

    @Override
    public String insertSql(String entry, String content) {
        return journal.table().insertSql(span.writer(), entry, content);
    }

    @Override
    public String deleteStartedSql(long row) {
        return journal.table().deleteSql(span.writer(), span.first(), startedLiteral(row));
    }

    @Override
    public boolean deleteStarted(TrackedConnection link, long row) throws SQLException {
        return journal.table().deleteEntryWith(link, span.writer(), span.first(), startedLiteral(row));
    }

    private String startedLiteral(long row) {
        return "'" + rowHeader(row) + STARTED_MARKER + "'";
    }

    @Override
    public void readReports(TrackedConnection link, Consumer<String> reader) throws SQLException {
        long[] pieces = {0};
        try (JournalFormat.RecordUnpacker entries = new JournalFormat.RecordUnpacker(record -> {
            if (pieces[0] > 0) {
                pieces[0]--;
                reader.accept(String.valueOf(record[0]));
            } else {
                pieces[0] = JournalFormat.payloadRecordCount(record);
            }
        })) {
            journal.table().read(link, span, entries);
        }
    }
}
