package io.github.callpipe.internal.sql;

import java.util.Locale;

/**
 * One statement of a script.
 *
 * @param line the line on which the statement starts, counted from 1
 * @param outline the statement's tokens, separated by spaces and without literal values, so that statements which
 *     do the same thing have much the same outline
 */
public record SqlStatement(String text, int line, SqlVerb verb, String outline) {
    /** Returns whether the statement starts with one of the phrases, ignoring case. */
    public boolean startsWithAny(String... phrases) {
        for (String phrase : phrases) {
            if (outline.regionMatches(true, 0, phrase, 0, phrase.length())
                    && outline.startsWith(" ", phrase.length())) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether the phrase appears anywhere after the statement's first word. */
    public boolean containsPhrase(String phrase) {
        return outline.toUpperCase(Locale.ROOT).contains(" " + phrase + " ");
    }

    public boolean beginsTransaction() {
        boolean begin = startsWithAny("BEGIN")
                && (outline.length() == "BEGIN ".length()
                        || startsWithAny(
                                "BEGIN WORK",
                                "BEGIN TRANSACTION",
                                "BEGIN TRAN",
                                "BEGIN ISOLATION",
                                "BEGIN READ",
                                "BEGIN DEFERRABLE"));
        return (begin && !containsPhrase("COMMIT") && !containsPhrase("ROLLBACK"))
                || startsWithAny("START TRANSACTION")
                || (endsTransaction() && containsPhrase("AND CHAIN"));
    }

    public boolean endsTransaction() {
        return commits() || (startsWithAny("ROLLBACK", "ABORT") && !containsPhrase("TO"));
    }

    public boolean commits() {
        return startsWithAny("COMMIT", "END", "PREPARE TRANSACTION");
    }

    /** Returns whether the statement runs other code, so that part of its work may be kept when it fails. */
    public boolean runsOtherCode() {
        return startsWithAny("CALL", "DO", "EXECUTE", "EXEC", "BEGIN", "DECLARE", "{");
    }
}
