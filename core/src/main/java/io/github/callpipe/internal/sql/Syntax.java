package io.github.callpipe.internal.sql;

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
    /** {@code SET TERM x} does so, and a line of only {@code /} or {@code GO} ends one. */
    OTHER_SEPARATORS,
    /** Only {@code BEGIN ATOMIC} opens a body, and a semicolon in brackets ends nothing. */
    ATOMIC_BODIES
}
