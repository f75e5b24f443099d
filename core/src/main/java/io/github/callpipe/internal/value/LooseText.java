package io.github.callpipe.internal.value;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.Temporals;

/** Tells the text that a database might read as another date or number than Callpipe would, from text that means the same everywhere. */
public final class LooseText {
    private static final int LONGEST = 100;

    private final NumberSpellings numbers;
    private final DateSpellings dates;

    public LooseText(Field column, Spelling spelling) {
        this.numbers = new NumberSpellings(spelling, column.origin());
        this.dates = new DateSpellings(spelling);
    }

    /** Whether the text is like 03.04.25, 1,5 or a German 1.200. */
    public boolean isLoose(String written, long row) {
        if (written.length() > LONGEST || written.chars().noneMatch(Character::isDigit)) {
            return false;
        }
        String text = written.replace('\u00a0', ' ').strip();
        numbers.moveTo(row);
        try {
            Number read = numbers.read(text);
            if (read != null) {
                return !read.equals(Numbers.parse(text));
            }
            Object date = dates.read(text);
            return date != null && !date.equals(Temporals.parse(text));
        } catch (BadValue e) {
            // Either it is ambiguous, or it is a plain number beyond any range, which only looks like one.
            return !e.remedies().isEmpty();
        }
    }
}
