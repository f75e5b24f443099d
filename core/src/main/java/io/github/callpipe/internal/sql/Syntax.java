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
    EXECUTABLE_COMMENTS
}
