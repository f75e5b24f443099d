package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Node;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Obstacle;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.loop.Trace;
import io.github.callpipe.internal.plan.RoutineFinder;
import io.github.callpipe.internal.result.Assembler;
import io.github.callpipe.internal.result.OutputFields;
import io.github.callpipe.internal.result.OutputPlan;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.row.Outcomes;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A step whose results are added to its row: a call or a select. */
abstract class ResultStep implements Part {
    final Inputs inputs;
    final OutputPlan output;
    final Assembler assembler;

    ResultStep(Inputs inputs, OutputPlan output, Notes notes) {
        this.inputs = inputs;
        this.output = output;
        this.assembler = new Assembler(output, notes);
    }

    /** Returns the fields that the user listed, or null if there is no list. */
    static @Nullable List<Field> listed(ResultSpec results, RoutineFinder finder) throws SQLException {
        if (results.fields() == null) {
            return null;
        }
        List<Field> fields = new ArrayList<>();
        for (FieldSpec spec : results.fields()) {
            Type type = spec.type() == null ? Type.ANY : finder.type(spec.type());
            fields.add(new Field(spec.name(), sized(type, spec), spec.format(), null));
        }
        return fields;
    }

    private static Type sized(Type type, FieldSpec spec) {
        if (spec.length() == null && spec.precision() == null) {
            return type;
        }
        if (!type.kind().isNumber() && type.kind() != Kind.TEXT && type.kind() != Kind.BINARY) {
            throw Problem.refused("Field " + spec.name()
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
    public OutputFields shape() {
        return output.layout;
    }

    @Override
    public List<Origin> origins() {
        return output.origins(inputs.origins(), this);
    }

    @Override
    public @Nullable Object[] passedOver(Input row) {
        return output.passedOver(row.values());
    }

    abstract Node node(LoopBuilder.Operands operands);

    @Override
    public List<Node> inLoop(LoopBuilder loop) {
        String why = batching().possible() ? output.obstacle() : batching().obstacle();
        if (why != null) {
            throw new Obstacle(why);
        }
        LoopBuilder.Operands operands = loop.action(this, inputs);
        return operands.admitting(List.of(node(operands)));
    }

    @Override
    public List<Node> forEachRow(LoopBuilder loop, List<Node> rest) {
        return output.givesMany() && !rest.isEmpty()
                ? List.of(new LoopProgram.ForEach(loop.number(this), output.pads(), rest))
                : rest;
    }

    @Override
    public void replay(Input row, Trace trace, Outcomes outcomes) {
        trace.begin(this, row);
        try (assembler) {
            trace.play(this, new Assembling(row, outcomes));
        }
    }

    /** Builds output rows from the results of one input row. */
    class Assembling extends Results.Ignoring {
        private final Input row;
        private final Outcomes outcomes;

        Assembling(Input row, Outcomes outcomes) {
            this.row = row;
            this.outcomes = outcomes;
        }

        /** Returns the input row whose results are now complete. */
        Input succeeded() {
            return row;
        }

        @Override
        public void set(List<Field> columns) {
            assembler.set(columns);
        }

        @Override
        public void row(@Nullable Object[] values) {
            assembler.row(values);
        }

        @Override
        public void done(@Nullable Object returned, @Nullable Object[] outValues, long updateCount) {
            outcomes.done(assembler.finish(succeeded().values(), returned, outValues, outcomes::output), updateCount);
        }

        @Override
        public void notice(int call, String text) {
            outcomes.notice(row.number(), text);
        }

        @Override
        public void note(String text) {
            outcomes.note(text);
        }
    }
}
