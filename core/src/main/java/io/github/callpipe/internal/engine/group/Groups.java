package io.github.callpipe.internal.engine.group;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.connection.StopRequest;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.engine.InputSpool;
import io.github.callpipe.internal.engine.NumberedRows;
import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.BadFile;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Combines consecutive rows that have the same values in the key fields into one row. */
public final class Groups implements NumberedRows {
    public static final int MOST_ROWS = 100_000;

    private final NumberedRows rows;
    private final Range range;
    private final int[] keyFields;
    private final SeenKeys seen = new SeenKeys();

    /** Holds the row that ended the last group, which is the first row of the next group. */
    private @Nullable Input ahead;

    private @Nullable List<String> key;

    /** Holds a failure that was found in the last group and that also fails the next group. */
    private @Nullable Failure inherited;

    public Groups(NumberedRows rows, JobSpec job) {
        this.rows = rows;
        this.range = new Range(job.range().from(), Long.MAX_VALUE, job.range().skipped());
        this.keyFields = job.per().stream()
                .mapToInt(name -> NameMatch.field(Text.of(Setting.PER, " " + name), name, rows.fields()))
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
    public Places places() {
        return rows.places();
    }

    /** A group that is too large is returned in pieces, all of which fail. */
    @Override
    public @Nullable Input next() throws IOException {
        List<Input> lines = new ArrayList<>();
        Failure fault = inherited;
        inherited = null;
        boolean hasKey = false;
        Input line = ahead != null ? ahead : rows.next();
        for (; line != null; line = rows.next()) {
            List<String> own = isUnparsed(line) ? key : key(line);
            if (!lines.isEmpty()
                    && !Objects.equals(
                            places().of(line.number()), places().of(lines.get(0).number()))) {
                break;
            } else if (hasKey && !Objects.equals(own, key)) {
                // An unparsed row between two groups could belong to either group, so both fail.
                inherited = isUnparsed(lines.get(lines.size() - 1)) ? faultOf(lines.get(lines.size() - 1)) : null;
                break;
            } else if (lines.size() == MOST_ROWS) {
                fault = Failure.of(BadValue.of("the group has more than " + Words.count(MOST_ROWS, "row")));
                inherited = fault;
                break;
            } else if (!Objects.equals(own, key) && !seen.add(requireNonNull(own))) {
                throw stray(line);
            }
            key = own;
            hasKey |= !isUnparsed(line);
            fault = fault == null || (line.fault() != null && !line.fault().undone()) ? faultOf(line) : fault;
            lines.add(line);
        }
        ahead = line;
        checkIsWhole(lines);
        return lines.isEmpty() ? null : Input.ofGroup(lines, fault);
    }

    private static boolean isUnparsed(Input line) {
        return line.fault() != null
                && line.raw() != null
                && Arrays.stream(line.values()).allMatch(Objects::isNull);
    }

    /** Adds the row's location to its failure. The failure of a fed-back reject already includes the location. */
    private @Nullable Failure faultOf(Input line) {
        Failure fault = line.fault();
        return fault != null && fault.ofValue()
                ? fault.at(places().nameWithLine(line.number()) + ", which may belong to the group")
                : fault;
    }

    /** Spaces around a value and the type of a number are ignored. Groups never span files. */
    private List<String> key(Input line) {
        List<String> texts = new ArrayList<>(keyFields.length + 1);
        Places.Place place = places().of(line.number());
        if (place != null) {
            texts.add(Long.toString(place.before()));
        }
        for (int field : keyFields) {
            texts.add(ValueText.asKey(line.values()[field]));
        }
        return texts;
    }

    private BadFile stray(Input line) {
        String names = Arrays.stream(keyFields)
                .mapToObj(field -> fields().get(field).name())
                .collect(joining(" and "));
        String values = Arrays.stream(keyFields)
                .mapToObj(field -> fields().get(field).name() + " " + ValueText.forMessage(line.values()[field]))
                .collect(joining(" and "));
        return new BadFile(Text.of(
                places().nameWithLine(line.number()) + " has " + values
                        + ", as earlier rows have that are not next to it. ",
                Setting.PER,
                " needs the rows of a group together, so sort the input by " + names));
    }

    private void checkIsWhole(List<Input> lines) throws BadFile {
        for (Input line : lines) {
            Input first = lines.get(0);
            if (range.takes(line.number()) != range.takes(first.number())) {
                throw new BadFile(Text.of(
                        first.number() < range.from() ? Setting.FROM_ROW : Setting.SKIP_ROWS,
                        " would split the group of "
                                + Words.rows(
                                        first.number(),
                                        lines.get(lines.size() - 1).number())));
            }
        }
    }

    /** Reads the whole input now, so that a row that is separated from its group is found before any row runs. */
    public NumberedRows readThrough(StopRequest stop) throws IOException {
        InputSpool spool = new InputSpool();
        try (Groups groups = this) {
            for (Input group = groups.next(); group != null && !stop.isRequested(); group = groups.next()) {
                spool.add(group);
            }
        } catch (IOException | RuntimeException e) {
            spool.close();
            throw e;
        }
        Iterator<Input> groups = spool.stream().iterator();
        return new NumberedRows() {
            private long given;

            @Override
            public List<Field> fields() {
                return rows.fields();
            }

            @Override
            public @Nullable Input next() {
                given++;
                return groups.hasNext() ? groups.next() : null;
            }

            @Override
            public double progress() {
                return Math.min(1, (double) given / Math.max(1, spool.size()));
            }

            @Override
            public Places places() {
                return rows.places();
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
