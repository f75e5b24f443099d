package io.github.callpipe.internal.plan.step;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.LoopNode;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.LoopNotPossibleException;
import io.github.callpipe.internal.plan.loop.RowTrace;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.plan.result.OutputFields;
import io.github.callpipe.internal.plan.result.OutputRowAssembler;
import io.github.callpipe.internal.plan.result.ResultMapping;
import io.github.callpipe.internal.plan.row.RowOutcomeListener;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A step whose results are added to its row: a call or a select. */
abstract class ResultStep implements ChainableStep {
    final StepInputs inputs;
    final ResultMapping output;
    final OutputRowAssembler assembler;

    ResultStep(StepInputs stepInputs, ResultMapping output, NoteListener noteListener) {
        this.inputs = stepInputs;
        this.output = output;
        this.assembler = new OutputRowAssembler(output, noteListener);
    }

    /** Returns the fields that the user listed, or null if there is no list. */
    static @Nullable List<Field> listedFields(ResultSpec results, RoutineFinder finder) throws SQLException {
        if (results.fields() == null) {
            return null;
        }
        List<Field> fields = new ArrayList<>();
        for (FieldSpec spec : results.fields()) {
            Type type = spec.type() == null ? Type.ANY : finder.findType(spec.type());
            fields.add(new Field(spec.name(), sized(type, spec), spec.format(), null));
        }
        return fields;
    }

    private static Type sized(Type type, FieldSpec spec) {
        if (spec.length() == null && spec.precision() == null) {
            return type;
        }
        if (!type.kind().isNumber() && type.kind() != Kind.TEXT && type.kind() != Kind.BINARY) {
            throw JobErrors.refused("Field " + spec.name()
                    + " has a length or a precision, which needs a text, binary or number type.");
        }
        // An integer's size is measured in bits, so an integer with a number of digits becomes a decimal with scale 0.
        Type base = type.kind() == Kind.INTEGER
                ? Type.of(Kind.DECIMAL, type.name())
                        .named(type.name(), type.sql())
                        .sized(Type.OPEN, 0)
                : type;
        return base.sized(
                requireNonNullElse(spec.length(), base.size()), requireNonNullElse(spec.precision(), base.scale()));
    }

    @Override
    public OutputFields outputFields() {
        return output.layout;
    }

    @Override
    public List<FieldOrigin> origins() {
        return output.origins(inputs.origins(), this);
    }

    @Override
    public @Nullable Object[] outputWhenSkipped(WorkRow row) {
        return output.rowForSkippedCall(row.values());
    }

    abstract LoopNode loopNode(LoopBuilder.OperandFactory operandFactory);

    @Override
    public List<LoopNode> toLoopNodes(LoopBuilder loop) {
        String why =
                batching().possible() ? output.whyNotInServerLoop() : batching().obstacle();
        if (why != null) {
            throw new LoopNotPossibleException(why);
        }
        LoopBuilder.OperandFactory operandFactory = loop.addAction(this, inputs);
        return operandFactory.withValueChecks(List.of(loopNode(operandFactory)));
    }

    @Override
    public List<LoopNode> forEachRow(LoopBuilder loop, List<LoopNode> rest) {
        return output.returnsManyRows() && !rest.isEmpty()
                ? List.of(new LoopProgram.ForEachNode(loop.actionNumber(this), output.padsEmptyResult(), rest))
                : rest;
    }

    @Override
    public void replay(WorkRow row, RowTrace rowTrace, RowOutcomeListener rowOutcomeListener) {
        rowTrace.beginAction(this, row);
        try (assembler) {
            rowTrace.replayAction(this, new AssemblingResults(row, rowOutcomeListener));
        }
    }

    /** Builds output rows from the results of one input row. */
    class AssemblingResults extends CallResultHandler.NoOpResultHandler {
        private final WorkRow row;
        private final RowOutcomeListener rowOutcomeListener;

        AssemblingResults(WorkRow row, RowOutcomeListener rowOutcomeListener) {
            this.row = row;
            this.rowOutcomeListener = rowOutcomeListener;
        }

        /** Returns the input row whose results are now complete. */
        WorkRow succeeded() {
            return row;
        }

        @Override
        public void beginResultSet(List<Field> columns) {
            assembler.beginResultSet(columns);
        }

        @Override
        public void row(@Nullable Object[] values) {
            assembler.addRow(values);
        }

        @Override
        public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {
            rowOutcomeListener.done(
                    assembler.finishCall(succeeded().values(), returned, outValues, rowOutcomeListener::output),
                    updateCount);
        }

        @Override
        public void notice(int call, String text) {
            rowOutcomeListener.notice(row.number(), text);
        }

        @Override
        public void note(String text) {
            rowOutcomeListener.note(text);
        }
    }
}
