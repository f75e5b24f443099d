package io.github.callpipe.internal.value;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.Temporals;

/**
 * Detects text that a database might read as a different date or number than Callpipe would, as opposed to text that
 * means the same everywhere.
 */
public final class LooseText {
    private static final int LONGEST = 100;

    private final NumberSpellings numbers;
    private final DateSpellings dates;

    public LooseText(Field column, Spelling spelling) {
        this.numbers = new NumberSpellings(spelling, column.origin());
        this.dates = new DateSpellings(spelling);
    }

    /** Returns whether the text's meaning depends on the locale, as with 03.04.25, 1,5 or a German 1.200. */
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
            // The text is either ambiguous, which comes with a remedy, or a plain number beyond any range, which only
            // looks ambiguous.
            return !e.remedies().isEmpty();
        }
    }
}
