package io.github.callpipe.internal.progress;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.progress.entry.JournalFormat;
import io.github.callpipe.internal.row.Input;
import java.sql.SQLException;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/**
 * Supplies the SQL with which a loop in the server writes the journal for one batch.
 *
 * @param span the entry numbers that the batch may use
 */
record ServerJournal(Journal journal, JournalTable.Span span, LongFunction<Input> rows) implements RowCommits.Journal {
    @Override
    public long firstEntry() {
        return span.first();
    }

    @Override
    public long lockKey() {
        return journal.table().journal();
    }

    @Override
    public String head(long row) {
        return journal.records().markWithValues(rows.apply(row)).head();
    }

    @Override
    public String sign(String entry) {
        return journal.table().signSql(span.writer(), entry);
    }

    @Override
    public String insert(String entry, String content) {
        return journal.table().insertSql(span.writer(), entry, content);
    }

    @Override
    public String deleteStarted(long row) {
        return journal.table().deleteSql(span.writer(), span.first(), "'" + head(row) + STARTED + "'");
    }

    @Override
    public void readReports(Link link, Consumer<String> reader) throws SQLException {
        long[] pieces = {0};
        try (JournalFormat.Unpacker entries = new JournalFormat.Unpacker(record -> {
            if (pieces[0] > 0) {
                pieces[0]--;
                reader.accept(String.valueOf(record[0]));
            } else {
                pieces[0] = JournalFormat.followers(record);
            }
        })) {
            journal.table().read(link, span, entries);
        }
    }
}
