package io.github.callpipe.internal.sql;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Consumes the tokens of one statement, and tracks whether a semicolon would end the statement. */
final class CommandReader {
    /** A routine's kind appears within this many words after CREATE. */
    private static final int HEAD_WORDS = 16;

    /** After one of these tokens, BEGIN or END is the name of a column or a variable. */
    private static final String[] BEFORE_A_NAME = {
        ".", "@", ",", "=", "<", ">", "+", "-", "/", "SELECT", "RETURN", "WHERE", "AND", "OR", "BY", "SET"
    };

    private final Set<Syntax> syntax;
    private final StringBuilder outline = new StringBuilder();
    private @Nullable Token first;
    private @Nullable Token previous;
    private @Nullable Verb verb;
    private int tokens;
    private int brackets;
    private int blocks;
    private boolean kindKnown;
    private boolean plainHead = true;
    private boolean mayHaveBody;
    private boolean inValues;

    CommandReader(Set<Syntax> syntax) {
        this.syntax = syntax;
    }

    boolean isEmpty() {
        return first == null;
    }

    boolean isInsideBody() {
        return blocks > 0 || (brackets > 0 && syntax.contains(Syntax.ATOMIC_BODIES));
    }

    /**
     * Returns whether the last word shows that the statement is a block, or the definition of an object with a body.
     */
    boolean opensBlock() {
        if (first == null || previous == null) {
            return false;
        }
        return tokens == 1
                ? first.isAny("BEGIN", "DECLARE", "<")
                : first.is("CREATE")
                        && plainHead
                        && previous.isAny(
                                "PROCEDURE", "FUNCTION", "PACKAGE", "TRIGGER", "TYPE", "LIBRARY", "SOURCE", "SCRIPT");
    }

    void add(Token token) {
        plainHead &= previous == null
                || (tokens < HEAD_WORDS / 2
                        && previous.sort() == Token.Sort.WORD
                        && !previous.isAny("TABLE", "VIEW", "INDEX", "SEQUENCE", "SCHEMA", "SYNONYM", "USER", "ROLE"));
        if (first == null) {
            first = token;
        }
        tokens++;
        brackets += token.is("(") ? 1 : token.is(")") && brackets > 0 ? -1 : 0;
        if (token.sort() == Token.Sort.WORD) {
            findVerb(token, first);
            // SELECT INTO returns no rows.
            verb = verb == Verb.SELECT && brackets == 0 && token.is("INTO") ? Verb.OTHER : verb;
            followBlocks(token, first);
        }
        outline(token, first);
        previous = token;
    }

    /** After WITH, the verb is the first verb outside parentheses that is not the name of a common table expression. */
    private void findVerb(Token word, Token head) {
        if (verb != null) {
            return;
        }
        if (!head.is("WITH")) {
            verb = word.is("WITH") ? Verb.SELECT : Verb.of(word);
        } else if (brackets == 0
                && previous != null
                && !previous.isAny("WITH", "RECURSIVE", ",")
                && Verb.of(word) != Verb.OTHER) {
            verb = Verb.of(word);
        }
    }

    private void followBlocks(Token word, Token head) {
        if (!kindKnown && head.isAny("CREATE", "ALTER") && tokens <= HEAD_WORDS) {
            mayHaveBody = word.isAny("PROCEDURE", "FUNCTION", "TRIGGER", "EVENT");
            kindKnown = mayHaveBody || word.isAny("TABLE", "VIEW", "INDEX");
        }
        if (previous == null || (previous.isAny(BEFORE_A_NAME) && !word.is("CASE")) || brackets > 0) {
            return;
        }
        boolean onlyAtomic = syntax.contains(Syntax.ATOMIC_BODIES);
        if (tokens == 2
                && head.is("BEGIN")
                && !onlyAtomic
                && !word.isAny(
                        "WORK", "TRANSACTION", "TRAN", "ISOLATION", "READ", "IMMEDIATE", "DEFERRED", "EXCLUSIVE")) {
            mayHaveBody = true;
            blocks++;
        }
        if (previous.is("END") && word.isAny("IF", "LOOP", "WHILE", "REPEAT", "FOR") && mayHaveBody && !onlyAtomic) {
            // The preceding END closed a construct whose start was not counted.
            blocks++;
        } else if (mayHaveBody && (onlyAtomic ? previous.is("BEGIN") && word.is("ATOMIC") : word.is("BEGIN"))) {
            blocks++;
        } else if (blocks > 0 && word.is("CASE") && !previous.is("END")) {
            blocks++;
        } else if (mayHaveBody && word.is("END")) {
            blocks--;
        }
    }

    /**
     * The rows of a long INSERT differ in their nulls and signs, so the outline keeps only their words, and the
     * parentheses after those words.
     */
    private void outline(Token token, Token head) {
        boolean isValue = (token.sort() == Token.Sort.STRING && !head.isAny("DO", "EXECUTE"))
                || (token.sort() == Token.Sort.WORD
                        && Character.isDigit(token.source().charAt(token.start())));
        boolean afterName = previous != null && previous.isName() && outline.charAt(outline.length() - 2) != '0';
        if (inValues
                && (isValue
                        || token.isAny("NULL", "TRUE", "FALSE")
                        || (token.sort() == Token.Sort.SYMBOL && !(afterName && token.isAny("(", "."))))) {
            return;
        }
        inValues |= token.is("VALUES") && verb != Verb.SELECT && verb != Verb.OTHER;
        if (isValue) {
            outline.append("0 ");
        } else {
            outline.append(token.source(), token.start(), token.end()).append(' ');
        }
    }

    Command command(String text, int line) {
        return new Command(
                text,
                line,
                verb != null ? verb : first != null && first.is("WITH") ? Verb.SELECT : Verb.OTHER,
                outline.toString());
    }
}
