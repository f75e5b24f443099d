package io.github.callpipe.internal.input;

import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * Which file each row of a run comes from. A run counts its rows through all files, and people count them from the start of each.
 * The reader adds files as it reaches them, while other threads ask.
 */
public final class Places {
    /** For an input that is not made of several files. */
    public static final Places NONE = new Places(null);

    /**
     * @param before how many rows the earlier files have
     * @param lacks the fields that only other files have
     * @param decimalCommas whether it gives reason to expect a decimal comma in numbers
     */
    public record Place(String name, long before, Set<String> lacks, boolean decimalCommas) {}

    private final NavigableMap<Long, Place> byFirstRow = new ConcurrentSkipListMap<>();
    private final @Nullable String nameField;

    /** @param nameField the field that was added for the file's name, if any */
    public Places(@Nullable String nameField) {
        this.nameField = nameField;
    }

    public boolean hasFiles() {
        return this != NONE;
    }

    public @Nullable String nameField() {
        return nameField;
    }

    public void add(Place place) {
        byFirstRow.put(place.before() + 1, place);
    }

    /** Null if the input is not made of files. */
    public @Nullable Place of(long row) {
        Map.Entry<Long, Place> found = hasFiles() ? byFirstRow.floorEntry(row) : null;
        return found == null ? null : found.getValue();
    }

    public long rowInFile(long row) {
        Place place = of(row);
        return place == null ? row : row - place.before();
    }

    public String name(long row) {
        return name(Text.row(row));
    }

    public String name(Text.Rows rows) {
        Place first = of(rows.first());
        Place last = of(rows.last());
        if (first == null || last == null) {
            return rows.toString();
        }
        return first.equals(last)
                ? Words.rows(rows.first() - first.before(), rows.last() - first.before()) + " of " + first.name()
                : name(rows.first()) + " to " + name(rows.last());
    }
}
