package io.github.callpipe.internal.execution;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.connection.TransactionController;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.plan.step.TableWriter;
import io.github.callpipe.internal.value.BadValueException;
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
    private final TransactionController transactionController;
    private final boolean dryRun;
    private Predicate<String> hasDecimalCommas = column -> false;
    private long inserted;
    private long committed;

    public TableSink(String table, JobConnection connection, JobSpec job, NoteListener noteListener)
            throws SQLException {
        this.table = table;
        this.connection = connection;
        this.dryRun = job.policy().dryRun();
        this.transactionController = connection.transaction();
        this.writer = new TableWriter(
                table,
                new PlanContext(
                        connection,
                        noteListener,
                        true,
                        job.spelling().forInputFiles(RowLocations.ofColumns(column -> hasDecimalCommas.test(column)))));
        String lasting = writer.hints().firstEvidence(RoutineHint.WRITES_WITHOUT_ROLLBACK);
        if (lasting != null) {
            throw JobErrors.refused(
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
        writer.matchColumns(fields);
    }

    @Override
    public void prepare(List<Field> fields, Iterable<@Nullable Object[]> rows) throws IOException {
        runTranslatingErrors(() -> {
            writer.matchColumns(fields);
            transactionController.begin(false);
            inserted = committed;
            writer.insert(rows, () -> ++inserted);
            connection.dialect().transactions().checkDeferredConstraints(connection.link());
        });
    }

    @Override
    public void committed() throws IOException {
        runTranslatingErrors(dryRun ? transactionController::rollback : transactionController::commit);
        committed = inserted;
    }

    @Override
    public void undone() {
        connection.cleanUpAfterRun();
    }

    private void runTranslatingErrors(TrackedConnection.SqlRunnable sqlRunnable) throws IOException {
        try {
            sqlRunnable.run();
        } catch (SQLException e) {
            throw new IOException(
                    connection.dialect().transactions().toFailure(e).describe(), e);
        } catch (BadValueException | CallpipeException e) {
            throw new BadFileException(MessageText.ofException(e));
        }
    }
}
