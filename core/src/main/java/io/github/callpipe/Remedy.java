package io.github.callpipe;

import java.io.Serializable;
import java.util.List;

/**
 * Something that a user can do about an error or a note. A {@link Wording} expresses it in the terms of a front end.
 *
 * @param setting the job key concerned, such as {@code from-row}
 * @param values the setting's values if they are known, such as the row to resume from; otherwise empty
 * @param purpose what the remedy achieves, as a phrase that can follow "To"
 */
public record Remedy(Action action, String setting, List<String> values, String purpose) implements Serializable {
    /** What the user should do. Later releases may add constants. */
    public enum Action {
        /** Pass the setting, with each of the values if there are any. */
        SET,
        /** Remove the setting. */
        REMOVE,
        /** Run the same job again: its checkpoint knows where to resume. */
        RUN_AGAIN,
        /**
         * Find out from the database which rows are done, and resume after them. A value, if present, lists later rows
         * that are known to be done.
         */
        CHECK_DATABASE,
        /** List the routines that the connection can see. */
        LIST_ROUTINES
    }

    public Remedy {
        values = List.copyOf(values);
    }
}
