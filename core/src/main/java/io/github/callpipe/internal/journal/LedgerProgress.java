package io.github.callpipe.internal.journal;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.engine.CommitParticipant;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.RunAbortedException;
import io.github.callpipe.internal.engine.RunWorker;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.job.CommitAndFailureSettings;
import io.github.callpipe.internal.journal.keys.KeyFilter;
import io.github.callpipe.internal.journal.keys.LedgerTable;
import io.github.callpipe.internal.journal.keys.PlannedInput;
import io.github.callpipe.internal.journal.keys.RowKeyEncoder;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.step.RowProgram;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Records progress only as keys, in the {@link LedgerTable}. It takes no lock, so another run may process the same rows at
 * the same time.
 */
final class LedgerProgress implements ProgressRecorder, CommitParticipant {
    private final LedgerTable ledgerTable;
    private final List<String> fields;
    private final CommitAndFailureSettings commitAndFailureSettings;
    private final RunWorker runWorker;
    private @Nullable KeyFilter filter;

    /** Holds the keys of the rejects that are being committed. */
    private List<String> rejectedKeys = List.of();

    LedgerProgress(
            RunWorker runWorker, CommitAndFailureSettings commitAndFailureSettings, String name, List<String> fields)
            throws SQLException {
        this.ledgerTable = LedgerTable.open(runWorker, name);
        this.fields = fields;
        this.commitAndFailureSettings = commitAndFailureSettings;
        this.runWorker = runWorker;
    }

    @Override
    public boolean skipCompletedRows(
            RowQueue queue, PlannedInput input, RowProgram program, UnitOfWork.UnitOptions form) {
        // A completely empty input has no fields.
        if (!input.fields().isEmpty()) {
            // The ledger stores only digests, which cannot be converted to another type. So one row's text could be
            // mistaken for another row's fractional number.
            Map<Field, Type> types = new HashMap<>(input.parameterTypes());
            types.values().removeIf(type -> type.kind().isNumber() && type.kind() != Type.Kind.INTEGER);
            RowKeyEncoder keys =
                    new RowKeyEncoder(ledgerTable, fields, new PlannedInput(input.fields(), types, input.spelling()));
            filter = new KeyFilter(ledgerTable, keys, true, commitAndFailureSettings, runWorker);
            queue.setFilter(filter);
        }
        return true;
    }

    @Override
    public List<CommitParticipant> begin(List<SinkWriter> writers, RowProgram program) {
        return filter == null
                ? List.of()
                : List.of(filter.recorder(runWorker.connection().link()), this);
    }

    @Override
    public void prepare(UnitOfWork unit) {
        rejectedKeys = requireNonNull(filter).keysOfRejects(unit);
    }

    /**
     * A row may have failed only because another attempt has already done it, for example by violating a unique
     * constraint. A failed row inserts no key whose conflict would reveal that, so its key is looked up.
     */
    @Override
    public void afterCommit() throws RunAbortedException {
        boolean[] overtaken = {false};
        try {
            if (!rejectedKeys.isEmpty()) {
                runWorker
                        .connection()
                        .transaction()
                        .runReadOnly(() -> overtaken[0] = !ledgerTable
                                .findRecorded(runWorker.connection().link(), rejectedKeys)
                                .isEmpty());
            }
        } catch (SQLException e) {
            throw RunAbortedException.of(
                    CallpipeException.Code.DATABASE_ERROR,
                    "Cannot look up the keys of the rejects: " + Words.messageOf(e),
                    e);
        }
        if (overtaken[0]) {
            throw RunAbortedException.of(
                    CallpipeException.Code.OVERTAKEN,
                    "Another run has meanwhile done some of the rows that this one has rejected.",
                    null);
        }
    }

    @Override
    public boolean wasOvertaken() throws SQLException {
        return filter != null && filter.isOvertaken();
    }
}
