package io.github.callpipe.internal.run;

import io.github.callpipe.Wording;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.FedBackRejects;
import io.github.callpipe.internal.engine.NumberedRows;
import io.github.callpipe.internal.engine.group.Groups;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.program.Programs;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.step.KnownArguments;
import io.github.callpipe.internal.step.PlanContext;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Supplies the arguments that a job would build from each row of an input. After construction, it uses no connection.
 */
public final class ArgumentSource implements Source.Derived {
    private final NumberedRows rows;
    private final List<KnownArguments> steps;
    private final List<Field> fields;
    private final Wording wording;
    private final Places places;
    private long firstRow;
    private long lastRow;

    public ArgumentSource(JobSpec job, Source input, PlanContext context, Wording wording) throws SQLException {
        NumberedRows numbered = FedBackRejects.of(
                NumberedRows.of(input, context.spelling().places(), List.of()), true, context.notes());
        this.steps = input.isBlank() ? List.of() : Programs.knownArguments(job, numbered.fields(), context);
        this.rows = job.per().isEmpty() || input.isBlank() ? numbered : new Groups(numbered, job);
        this.fields = steps.stream().flatMap(step -> step.parameters().stream()).toList();
        this.wording = wording;
        this.places = context.spelling().places();
    }

    @Override
    public List<Field> fields() {
        return fields;
    }

    @Override
    public @Nullable InputRow next() throws IOException {
        Input row = rows.next();
        if (row == null) {
            return null;
        }
        firstRow = row.number();
        lastRow = row.last();
        Failure fault = row.fault();
        if (fault == null) {
            try {
                List<@Nullable Object> values = new ArrayList<>(fields.size());
                steps.forEach(step -> values.addAll(step.of().apply(row)));
                return new InputRow(values.toArray());
            } catch (BadValue e) {
                fault = Failure.of(e);
            }
        }
        return new InputRow(
                new Object[fields.size()],
                Text.of(Text.rowsWithLine(firstRow, lastRow), ": ", fault.message(), fault.remedies())
                        .placed(places::name)
                        .in(wording),
                row.raw());
    }

    @Override
    public long firstRow() {
        return firstRow;
    }

    @Override
    public long lastRow() {
        return lastRow;
    }

    @Override
    public double progress() {
        return rows.progress();
    }

    @Override
    public void close() {
        rows.close();
    }
}
