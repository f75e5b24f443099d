package io.github.callpipe;

import java.io.Serializable;
import java.util.List;

/**
 * Something that a user can do about an error or a note. A {@link Wording} puts it into the terms of a front end.
 *
 * @param setting the job key that it concerns, such as {@code from-row}
 * @param values those that are known, such as the row to go on from; else none
 * @param purpose what it achieves, as words that can follow "To"
 */
public record Remedy(Action action, String setting, List<String> values, String purpose) implements Serializable {
    /** Later releases may add to these. */
    public enum Action {
        /** Give the setting, with each of the values if there are any. */
        SET,
        /** Leave the setting out. */
        REMOVE,
        /** Run the same job again: its checkpoint knows where to go on. */
        RUN_AGAIN,
        /** Find out from the database which rows are done, and go on after them. A value lists later rows that are known to be. */
        CHECK_DATABASE,
        /** Look at the routines that the connection can see. */
        LIST_ROUTINES
    }

    public Remedy {
        values = List.copyOf(values);
    }
}
