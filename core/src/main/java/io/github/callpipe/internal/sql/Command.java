package io.github.callpipe.internal.sql;

import java.util.Locale;

/**
 * One statement of a script.
 *
 * @param line the line on which the statement starts, counted from 1
 * @param outline the statement's tokens, separated by spaces and without literal values, so that statements which
 *     do the same thing have much the same outline
 */
public record Command(String text, int line, Verb verb, String outline) {
    /** Returns whether the statement starts with one of the phrases, ignoring case. */
    public boolean starts(String... phrases) {
        for (String phrase : phrases) {
            if (outline.regionMatches(true, 0, phrase, 0, phrase.length())
                    && outline.startsWith(" ", phrase.length())) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether the phrase appears anywhere after the statement's first word. */
    public boolean has(String phrase) {
        return outline.toUpperCase(Locale.ROOT).contains(" " + phrase + " ");
    }

    public boolean beginsTransaction() {
        boolean begin = starts("BEGIN")
                && (outline.length() == "BEGIN ".length()
                        || starts(
                                "BEGIN WORK",
                                "BEGIN TRANSACTION",
                                "BEGIN TRAN",
                                "BEGIN ISOLATION",
                                "BEGIN READ",
                                "BEGIN DEFERRABLE"));
        return (begin && !has("COMMIT") && !has("ROLLBACK"))
                || starts("START TRANSACTION")
                || (endsTransaction() && has("AND CHAIN"));
    }

    public boolean endsTransaction() {
        return commits() || (starts("ROLLBACK", "ABORT") && !has("TO"));
    }

    public boolean commits() {
        return starts("COMMIT", "END", "PREPARE TRANSACTION");
    }

    /** Returns whether the statement runs other code, so that part of its work may be kept when it fails. */
    public boolean calls() {
        return starts("CALL", "DO", "EXECUTE", "EXEC", "BEGIN", "DECLARE", "{");
    }
}
