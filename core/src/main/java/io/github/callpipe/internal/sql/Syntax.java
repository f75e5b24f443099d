package io.github.callpipe.internal.sql;

import java.util.Set;

/** The lexical rules in which databases differ from standard SQL. */
public enum Syntax {
    /** {@code $tag$ … $tag$} is a string. */
    DOLLAR_QUOTES,
    /** A backslash escapes in {@code E'…'}. */
    ESCAPE_STRINGS,
    /** A backslash escapes in every string. */
    BACKSLASH_ESCAPES,
    /** {@code "…"} is a string, not a name. */
    DOUBLE_QUOTED_STRINGS,
    BACKTICK_NAMES,
    NESTED_COMMENTS,
    /** {@code #} starts a comment, and {@code --} does so only before white space. */
    HASH_COMMENTS,
    /** A comment that starts with {@code !} or {@code M!} holds code. */
    EXECUTABLE_COMMENTS,
    /** A backslash outside quotes starts a command for the database's client. */
    CLIENT_COMMANDS,
    /** A line {@code DELIMITER x} changes what ends a statement. */
    DELIMITER_LINES,
    /** {@code SET TERM x} does so. */
    SET_TERM,
    /** The comment {@code --#SET TERMINATOR x} does so. */
    TERMINATOR_COMMENTS,
    /** A line of only {@code /} ends a statement. */
    SLASH_LINES,
    /** Only such a line ends a block, or the definition of a routine, package, type or script. */
    BLOCKS_TO_SLASH,
    /** A line {@code GO} ends a statement, and {@code GO n} runs it n times. */
    GO_LINES,
    /** A semicolon ends nothing: the server takes several statements as one. */
    NO_SEMICOLONS,
    /** {@code [a b]} is a name. */
    BRACKET_NAMES,
    /** {@code q'[…]'} is a string, with any mark in place of the brackets. */
    Q_STRINGS,
    /** Only {@code BEGIN ATOMIC} opens a body, and a semicolon in brackets ends nothing. */
    ATOMIC_BODIES;

    /** The quote for names under these rules. */
    public static String nameQuote(Set<Syntax> syntax) {
        return syntax.contains(BACKTICK_NAMES) ? "`" : "\"";
    }
}
