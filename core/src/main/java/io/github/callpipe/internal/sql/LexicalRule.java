package io.github.callpipe.internal.sql;

import java.util.Set;

/** The lexical rules in which databases differ from standard SQL. */
public enum LexicalRule {
    /** {@code $tag$ … $tag$} is a string. */
    DOLLAR_QUOTES,
    /** A backslash is an escape character in {@code E'…'} strings. */
    ESCAPE_STRINGS,
    /** A backslash is an escape character in every string. */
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
    /** A line {@code DELIMITER x} changes the statement delimiter. */
    DELIMITER_LINES,
    /** {@code SET TERM x} changes the statement delimiter. */
    SET_TERM,
    /** The comment {@code --#SET TERMINATOR x} changes the statement delimiter. */
    TERMINATOR_COMMENTS,
    /** A line of only {@code /} ends a statement. */
    SLASH_LINES,
    /**
     * A block, or the definition of a routine, package, type or script, ends only at a line that holds just {@code /}.
     */
    BLOCKS_TO_SLASH,
    /** A line {@code GO} ends a statement, and {@code GO n} runs it n times. */
    GO_LINES,
    /** A semicolon does not end a statement, because the server accepts several statements as one. */
    NO_SEMICOLONS,
    /** {@code [a b]} is a name. */
    BRACKET_NAMES,
    /** {@code q'[…]'} is a string, and any delimiter may replace the brackets. */
    Q_STRINGS,
    /** Only {@code BEGIN ATOMIC} opens a body, and a semicolon inside parentheses does not end a statement. */
    ATOMIC_BODIES;

    /** Returns the character that quotes identifiers under these rules. */
    public static String identifierQuote(Set<LexicalRule> syntax) {
        return syntax.contains(BACKTICK_NAMES) ? "`" : "\"";
    }
}
