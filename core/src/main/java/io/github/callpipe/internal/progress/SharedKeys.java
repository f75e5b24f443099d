package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.engine.EarlyEnd;
import io.github.callpipe.internal.engine.Participant;
import io.github.callpipe.internal.engine.RowQueue;
import io.github.callpipe.internal.engine.SinkWriter;
import io.github.callpipe.internal.engine.UnitOfWork;
import io.github.callpipe.internal.engine.Worker;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.progress.keys.KeyFilter;
import io.github.callpipe.internal.progress.keys.Ledger;
import io.github.callpipe.internal.progress.keys.PlannedInput;
import io.github.callpipe.internal.progress.keys.RowKeys;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.step.RowProgram;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Records progress only as keys, in the {@link Ledger}. It takes no lock, so another run may process the same rows at
 * the same time.
 */
final class SharedKeys implements Progress, Participant {
    private final Ledger ledger;
    private final List<String> fields;
    private final Policy policy;
    private final Worker worker;
    private @Nullable KeyFilter filter;

    /** Holds the keys of the rejects that are being committed. */
    private List<String> rejected = List.of();

    SharedKeys(Worker worker, Policy policy, String name, List<String> fields) throws SQLException {
        this.ledger = Ledger.open(worker, name);
        this.fields = fields;
        this.policy = policy;
        this.worker = worker;
    }

    @Override
    public boolean skipDone(RowQueue queue, PlannedInput input, RowProgram program, UnitOfWork.Form form) {
        // A completely empty input has no fields.
        if (!input.fields().isEmpty()) {
            // The ledger stores only digests, which cannot be converted to another type. So one row's text could be
            // mistaken for another row's fractional number.
            Map<Field, Type> types = new HashMap<>(input.parameterTypes());
            types.values().removeIf(type -> type.kind().isNumber() && type.kind() != Type.Kind.INTEGER);
            RowKeys keys = new RowKeys(ledger, fields, new PlannedInput(input.fields(), types, input.spelling()));
            filter = new KeyFilter(ledger, keys, true, policy, worker);
            queue.siftBy(filter);
        }
        return true;
    }

    @Override
    public List<Participant> begin(List<SinkWriter> writers, RowProgram program) {
        return filter == null
                ? List.of()
                : List.of(filter.recorder(worker.connection().link()), this);
    }

    @Override
    public void prepare(UnitOfWork unit) {
        rejected = requireNonNull(filter).keysOfRejects(unit);
    }

    /**
     * A row may have failed only because another attempt has already done it, for example by violating a unique
     * constraint. A failed row inserts no key whose conflict would reveal that, so its key is looked up.
     */
    @Override
    public void committed() throws EarlyEnd {
        boolean[] overtaken = {false};
        try {
            if (!rejected.isEmpty()) {
                worker.connection()
                        .transaction()
                        .reading(() -> overtaken[0] = !ledger.recorded(
                                        worker.connection().link(), rejected)
                                .isEmpty());
            }
        } catch (SQLException e) {
            throw EarlyEnd.of(
                    CallpipeException.Code.DATABASE_ERROR,
                    "Cannot look up the keys of the rejects: " + Words.cause(e),
                    e);
        }
        if (overtaken[0]) {
            throw EarlyEnd.of(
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
