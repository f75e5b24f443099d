package io.github.callpipe.internal.run;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.Transaction;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.shared.BadFile;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.internal.step.TableWriter;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Writes to a table on a different connection from the job's. The rows are inserted before the job's commit, and
 * committed right after it.
 */
public final class TableSink implements Sink {

    private final String table;
    private final JobConnection connection;
    private final TableWriter writer;
    private final Transaction transaction;
    private final boolean dryRun;
    private Predicate<String> hasDecimalCommas = column -> false;
    private long inserted;
    private long committed;

    public TableSink(String table, JobConnection connection, JobSpec job, Notes notes) throws SQLException {
        this.table = table;
        this.connection = connection;
        this.dryRun = job.policy().dryRun();
        this.transaction = connection.transaction();
        this.writer = new TableWriter(
                table,
                new PlanContext(
                        connection,
                        notes,
                        true,
                        job.spelling().in(Places.ofColumns(column -> hasDecimalCommas.test(column)))));
        String lasting = writer.hints().first(Hint.WRITES_FOR_GOOD);
        if (lasting != null) {
            throw Problem.refused(
                    Setting.OUT_DB,
                    " needs a table with transactions, or it could hold rows that were never committed: "
                            + lasting.replace("the script", "the insert") + ".");
        }
    }

    @Override
    public String name() {
        return "table " + table + " on another connection";
    }

    @Override
    public void expectDecimalCommas(Predicate<String> inColumn) {
        hasDecimalCommas = inColumn;
    }

    @Override
    public void check(List<Field> fields) {
        writer.match(fields);
    }

    @Override
    public void prepare(List<Field> fields, Iterable<@Nullable Object[]> rows) throws IOException {
        attempt(() -> {
            writer.match(fields);
            transaction.begin(false);
            inserted = committed;
            writer.insert(rows, () -> ++inserted);
            connection.dialect().transactions().checkDeferred(connection.link());
        });
    }

    @Override
    public void committed() throws IOException {
        attempt(dryRun ? transaction::rollback : transaction::commit);
        committed = inserted;
    }

    @Override
    public void undone() {
        connection.tidy();
    }

    private void attempt(Link.Work work) throws IOException {
        try {
            work.run();
        } catch (SQLException e) {
            throw new IOException(connection.dialect().transactions().failure(e).describe(), e);
        } catch (BadValue | CallpipeException e) {
            throw new BadFile(Text.cause(e));
        }
    }
}
