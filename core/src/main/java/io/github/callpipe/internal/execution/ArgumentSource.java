package io.github.callpipe.internal.execution;

import io.github.callpipe.Wording;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.NumberedRows;
import io.github.callpipe.internal.engine.RejectsFileRows;
import io.github.callpipe.internal.engine.group.GroupedRows;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.plan.RowProgramPlanner;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.plan.step.KnownArguments;
import io.github.callpipe.internal.plan.step.PlanContext;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Supplies the arguments that a job would build from each row of an input. After construction, it uses no connection.
 */
public final class ArgumentSource implements Source.Derived {
    private final NumberedRows rows;
    private final List<KnownArguments> steps;
    private final List<Field> fields;
    private final Wording wording;
    private final RowLocations rowLocations;
    private long firstRow;
    private long lastRow;
    private List<WorkRow> inputRows = List.of();

    public ArgumentSource(JobSpec job, Source input, PlanContext context, Wording wording) throws SQLException {
        NumberedRows numbered = RejectsFileRows.wrapIfRejects(
                NumberedRows.of(input, context.spelling().places(), List.of()), true, context.notes());
        this.steps = input.isBlank() ? List.of() : RowProgramPlanner.knownArguments(job, numbered.fields(), context);
        this.rows = job.groupByFields().isEmpty() || input.isBlank() ? numbered : new GroupedRows(numbered, job);
        this.fields = steps.stream().flatMap(step -> step.parameters().stream()).toList();
        this.wording = wording;
        this.rowLocations = context.spelling().places();
    }

    @Override
    public List<Field> fields() {
        return fields;
    }

    @Override
    public @Nullable InputRow next() throws IOException {
        WorkRow row = rows.next();
        if (row == null) {
            return null;
        }
        firstRow = row.number();
        lastRow = row.lastRowNumber();
        inputRows = row.memberRows();
        Failure fault = row.fault();
        if (fault == null) {
            try {
                List<@Nullable Object> values = new ArrayList<>(fields.size());
                steps.forEach(step -> values.addAll(step.valuesForRow().apply(row)));
                return new InputRow(values.toArray());
            } catch (BadValueException e) {
                fault = Failure.of(e);
            }
        }
        return new InputRow(
                new Object[fields.size()],
                MessageText.of(MessageText.rowsWithLine(firstRow, lastRow), ": ", fault.message(), fault.remedies())
                        .withRowsNamed(rowLocations::describeRows)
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
    public List<Map<String, @Nullable Object>> inputRows() {
        return inputRows.stream().map(this::valuesByName).toList();
    }

    private Map<String, @Nullable Object> valuesByName(WorkRow row) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        for (int i = 0; i < row.values().length; i++) {
            values.put(rows.fields().get(i).name(), row.values()[i]);
        }
        return values;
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
