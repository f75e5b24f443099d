package io.github.callpipe.internal.value.convert;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.Temporals;

/**
 * Detects text that a database might read as a different date or number than Callpipe would, as opposed to text that
 * means the same everywhere.
 */
public final class AmbiguousTextDetector {
    private static final int MAX_LENGTH = 100;

    private final LenientNumberParser numberParser;
    private final LenientDateParser dateParser;

    public AmbiguousTextDetector(Field column, InputValueFormat inputValueFormat) {
        this.numberParser = new LenientNumberParser(inputValueFormat, column.origin());
        this.dateParser = new LenientDateParser(inputValueFormat);
    }

    /** Returns whether the text's meaning depends on the locale, as with 03.04.25, 1,5 or a German 1.200. */
    public boolean isAmbiguous(String written, long row) {
        if (written.length() > MAX_LENGTH || written.chars().noneMatch(Character::isDigit)) {
            return false;
        }
        String text = written.replace('\u00a0', ' ').strip();
        numberParser.setCurrentRow(row);
        try {
            Number read = numberParser.parse(text);
            if (read != null) {
                return !read.equals(Numbers.parse(text));
            }
            Object date = dateParser.parse(text);
            return date != null && !date.equals(Temporals.parse(text));
        } catch (BadValueException e) {
            // The text is either ambiguous, which comes with a remedy, or a plain number beyond any range, which only
            // looks ambiguous.
            return !e.remedies().isEmpty();
        }
    }
}
