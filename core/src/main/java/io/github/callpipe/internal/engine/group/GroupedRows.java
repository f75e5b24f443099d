package io.github.callpipe.internal.engine.group;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.InputSpool;
import io.github.callpipe.internal.engine.NumberedRows;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.input.RowLocations;
import io.github.callpipe.internal.job.InputRange;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.ValueText;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Combines consecutive rows that have the same values in the key fields into one row. */
public final class GroupedRows implements NumberedRows {
    public static final int MAX_GROUP_ROWS = 100_000;

    private final NumberedRows rows;
    private final InputRange inputRange;
    private final int[] keyFields;
    private final SeenKeys seen = new SeenKeys();

    /** Holds the row that ended the last group, which is the first row of the next group. */
    private @Nullable WorkRow nextGroupStart;

    private @Nullable List<String> key;

    /** Holds a failure that was found in the last group and that also fails the next group. */
    private @Nullable Failure carriedFailure;

    public GroupedRows(NumberedRows rows, JobSpec job) {
        this.rows = rows;
        this.inputRange =
                new InputRange(job.range().from(), Long.MAX_VALUE, job.range().skipped());
        this.keyFields = job.groupByFields().stream()
                .mapToInt(name ->
                        NameMatch.requireFieldIndex(MessageText.of(Setting.PER, " " + name), name, rows.fields()))
                .toArray();
    }

    @Override
    public List<Field> fields() {
        return rows.fields();
    }

    @Override
    public double progress() {
        return rows.progress();
    }

    @Override
    public RowLocations rowLocations() {
        return rows.rowLocations();
    }

    /** A group that is too large is returned in pieces, all of which fail. */
    @Override
    public @Nullable WorkRow next() throws IOException {
        List<WorkRow> lines = new ArrayList<>();
        Failure fault = carriedFailure;
        carriedFailure = null;
        boolean hasKey = false;
        WorkRow line = nextGroupStart != null ? nextGroupStart : rows.next();
        for (; line != null; line = rows.next()) {
            List<String> own = isUnparsed(line) ? key : key(line);
            if (!lines.isEmpty()
                    && !Objects.equals(
                            rowLocations().of(line.number()),
                            rowLocations().of(lines.get(0).number()))) {
                break;
            } else if (hasKey && !Objects.equals(own, key)) {
                // An unparsed row between two groups could belong to either group, so both fail.
                carriedFailure = isUnparsed(lines.get(lines.size() - 1)) ? faultOf(lines.get(lines.size() - 1)) : null;
                break;
            } else if (lines.size() == MAX_GROUP_ROWS) {
                fault = Failure.of(
                        BadValueException.of("the group has more than " + Words.count(MAX_GROUP_ROWS, "row")));
                carriedFailure = fault;
                break;
            } else if (!Objects.equals(own, key) && !seen.add(requireNonNull(own))) {
                throw unsortedInputError(line);
            }
            key = own;
            hasKey |= !isUnparsed(line);
            fault = fault == null || (line.fault() != null && !line.fault().rolledBack()) ? faultOf(line) : fault;
            lines.add(line);
        }
        nextGroupStart = line;
        checkRangeKeepsGroupWhole(lines);
        return lines.isEmpty() ? null : WorkRow.ofGroup(lines, fault);
    }

    private static boolean isUnparsed(WorkRow line) {
        return line.fault() != null
                && line.raw() != null
                && Arrays.stream(line.values()).allMatch(Objects::isNull);
    }

    /** Adds the row's location to its failure. The failure of a fed-back reject already includes the location. */
    private @Nullable Failure faultOf(WorkRow line) {
        Failure fault = line.fault();
        return fault != null && fault.causedByBadValue()
                ? fault.withLocation(
                        rowLocations().describeRowWithLine(line.number()) + ", which may belong to the group")
                : fault;
    }

    /** Spaces around a value and the type of a number are ignored. Groups never span files. */
    private List<String> key(WorkRow line) {
        List<String> texts = new ArrayList<>(keyFields.length + 1);
        RowLocations.FileLocation place = rowLocations().of(line.number());
        if (place != null) {
            texts.add(Long.toString(place.rowsBefore()));
        }
        for (int field : keyFields) {
            texts.add(ValueText.asKey(line.values()[field]));
        }
        return texts;
    }

    private BadFileException unsortedInputError(WorkRow line) {
        String names = Arrays.stream(keyFields)
                .mapToObj(field -> fields().get(field).name())
                .collect(joining(" and "));
        String values = Arrays.stream(keyFields)
                .mapToObj(field -> fields().get(field).name() + " " + ValueText.forMessage(line.values()[field]))
                .collect(joining(" and "));
        return new BadFileException(MessageText.of(
                rowLocations().describeRowWithLine(line.number()) + " has " + values
                        + ", as earlier rows have that are not next to it. ",
                Setting.PER,
                " needs the rows of a group together, so sort the input by " + names));
    }

    private void checkRangeKeepsGroupWhole(List<WorkRow> lines) throws BadFileException {
        for (WorkRow line : lines) {
            WorkRow first = lines.get(0);
            if (inputRange.includes(line.number()) != inputRange.includes(first.number())) {
                throw new BadFileException(MessageText.of(
                        first.number() < inputRange.from() ? Setting.FROM_ROW : Setting.SKIP_ROWS,
                        " would split the group of "
                                + Words.rows(
                                        first.number(),
                                        lines.get(lines.size() - 1).number())));
            }
        }
    }

    /** Reads the whole input now, so that a row that is separated from its group is found before any row runs. */
    public NumberedRows readAllUpFront(StopRequest stop) throws IOException {
        InputSpool spool = new InputSpool();
        try (GroupedRows groupedRows = this) {
            for (WorkRow group = groupedRows.next(); group != null && !stop.isRequested(); group = groupedRows.next()) {
                spool.add(group);
            }
        } catch (IOException | RuntimeException e) {
            spool.close();
            throw e;
        }
        boolean isCutShort = stop.isRequested();
        Iterator<WorkRow> groups = spool.stream().iterator();
        return new NumberedRows() {
            private long given;

            @Override
            public List<Field> fields() {
                return rows.fields();
            }

            @Override
            public @Nullable WorkRow next() throws IOException {
                if (isCutShort) {
                    throw new InterruptedIOException("the run was stopped");
                }
                given++;
                return groups.hasNext() ? groups.next() : null;
            }

            @Override
            public double progress() {
                return Math.min(1, (double) given / Math.max(1, spool.size()));
            }

            @Override
            public RowLocations rowLocations() {
                return rows.rowLocations();
            }

            @Override
            public void close() {
                spool.close();
            }
        };
    }

    @Override
    public void close() {
        seen.close();
    }
}
