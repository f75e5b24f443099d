package io.github.callpipe.internal.program;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Answers;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.internal.step.RowProgram;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A program that outlasts its connection. Rows are read, and the output has its fields, as if it were the first plan still. */
public final class Replanned extends ProgramWrapper {
    private final Link.Exchange<RowProgram> planning;
    private RowProgram current;
    private boolean takesLateColumns;

    private final OutputFields shape = new OutputFields() {
        @Override
        public List<Field> fields() {
            return current.shape().fields();
        }

        @Override
        public boolean isSettled() {
            return current.shape().isSettled();
        }

        @Override
        public @Nullable Object[] complete(@Nullable Object[] row) {
            return current.shape().complete(row);
        }

        @Override
        public @Nullable Object[] foreseen(@Nullable Object[] row) {
            return current.shape().foreseen(row);
        }

        @Override
        public void takeLateColumns() {
            takesLateColumns = true;
            current.shape().takeLateColumns();
        }

        @Override
        public void settle() {
            current.shape().settle();
        }

        @Override
        public void settle(List<String> names) {
            current.shape().settle(names);
        }
    };

    private Replanned(RowProgram first, Link.Exchange<RowProgram> planning) {
        super(first);
        this.current = first;
        this.planning = planning;
    }

    /** The program itself, unless the job reconnects. */
    public static RowProgram of(RowProgram first, JobSpec job, List<Field> input, JobConnection connection) {
        return job.pace().reconnect() == null
                ? first
                : new Replanned(
                        first,
                        () -> connection
                                .link()
                                .remembering(
                                        new Answers(),
                                        () -> Programs.plan(
                                                job,
                                                input,
                                                new PlanContext(connection, Notes.NONE, true, job.spelling()))));
    }

    @Override
    public void replan() throws SQLException {
        RowProgram next = planning.run();
        if (takesLateColumns) {
            next.shape().takeLateColumns();
        }
        List<String> names = Field.names(shape.fields());
        if (shape.isSettled()) {
            next.shape().settle(names);
        }
        if (!next.routines().equals(step.routines())
                || (shape.isSettled() && !Field.names(next.shape().fields()).equals(names))) {
            throw Problem.of(
                    CallpipeException.Code.ROUTINE_CHANGED,
                    "The job's routines are no longer as they were when the run began.");
        }
        current = Programs.readiedBy(step, next);
    }

    @Override
    public OutputFields shape() {
        return shape;
    }

    @Override
    public Hints hints(Input row) throws SQLException {
        return current.hints(row);
    }

    @Override
    public void run(List<Input> batch, BatchLimits limits, Outcomes outcomes) throws SQLException {
        current.run(batch, limits, outcomes);
    }
}
