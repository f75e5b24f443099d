package io.github.callpipe.internal.sql;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Consumes the tokens of one statement, and tracks whether a semicolon would end the statement. */
final class SqlStatementBuilder {
    /** A routine's kind appears within this many words after CREATE. */
    private static final int MAX_HEADER_WORDS = 16;

    /** After one of these tokens, BEGIN or END is the name of a column or a variable. */
    private static final String[] BEFORE_A_NAME = {
        ".", "@", ",", "=", "<", ">", "+", "-", "/", "SELECT", "RETURN", "WHERE", "AND", "OR", "BY", "SET"
    };

    private final Set<LexicalRule> syntax;
    private final StringBuilder outline = new StringBuilder();
    private @Nullable SqlToken first;
    private @Nullable SqlToken previous;
    private @Nullable SqlVerb sqlVerb;
    private int tokenCount;
    private int parenthesisDepth;
    private int blockDepth;
    private boolean kindKnown;
    private boolean inDefinitionHeader = true;
    private boolean mayHaveBody;
    private boolean inValues;

    SqlStatementBuilder(Set<LexicalRule> syntax) {
        this.syntax = syntax;
    }

    boolean isEmpty() {
        return first == null;
    }

    boolean isInsideBody() {
        return blockDepth > 0 || (parenthesisDepth > 0 && syntax.contains(LexicalRule.ATOMIC_BODIES));
    }

    /**
     * Returns whether the last word shows that the statement is a block, or the definition of an object with a body.
     */
    boolean opensBlock() {
        if (first == null || previous == null) {
            return false;
        }
        return tokenCount == 1
                ? first.isAny("BEGIN", "DECLARE", "<")
                : first.is("CREATE")
                        && inDefinitionHeader
                        && previous.isAny(
                                "PROCEDURE", "FUNCTION", "PACKAGE", "TRIGGER", "TYPE", "LIBRARY", "SOURCE", "SCRIPT");
    }

    void add(SqlToken sqlToken) {
        inDefinitionHeader &= previous == null
                || (tokenCount < MAX_HEADER_WORDS / 2
                        && previous.kind() == SqlToken.SqlTokenKind.WORD
                        && !previous.isAny("TABLE", "VIEW", "INDEX", "SEQUENCE", "SCHEMA", "SYNONYM", "USER", "ROLE"));
        if (first == null) {
            first = sqlToken;
        }
        tokenCount++;
        parenthesisDepth += sqlToken.is("(") ? 1 : sqlToken.is(")") && parenthesisDepth > 0 ? -1 : 0;
        if (sqlToken.kind() == SqlToken.SqlTokenKind.WORD) {
            findVerb(sqlToken, first);
            // SELECT INTO returns no rows.
            sqlVerb =
                    sqlVerb == SqlVerb.SELECT && parenthesisDepth == 0 && sqlToken.is("INTO") ? SqlVerb.OTHER : sqlVerb;
            trackBlockDepth(sqlToken, first);
        }
        appendToOutline(sqlToken, first);
        previous = sqlToken;
    }

    /** After WITH, the verb is the first verb outside parentheses that is not the name of a common table expression. */
    private void findVerb(SqlToken word, SqlToken head) {
        if (sqlVerb != null) {
            return;
        }
        if (!head.is("WITH")) {
            sqlVerb = word.is("WITH") ? SqlVerb.SELECT : SqlVerb.of(word);
        } else if (parenthesisDepth == 0
                && previous != null
                && !previous.isAny("WITH", "RECURSIVE", ",")
                && SqlVerb.of(word) != SqlVerb.OTHER) {
            sqlVerb = SqlVerb.of(word);
        }
    }

    private void trackBlockDepth(SqlToken word, SqlToken head) {
        if (!kindKnown && head.isAny("CREATE", "ALTER") && tokenCount <= MAX_HEADER_WORDS) {
            mayHaveBody = word.isAny("PROCEDURE", "FUNCTION", "TRIGGER", "EVENT");
            kindKnown = mayHaveBody || word.isAny("TABLE", "VIEW", "INDEX");
        }
        if (previous == null || (previous.isAny(BEFORE_A_NAME) && !word.is("CASE")) || parenthesisDepth > 0) {
            return;
        }
        boolean onlyAtomic = syntax.contains(LexicalRule.ATOMIC_BODIES);
        if (tokenCount == 2
                && head.is("BEGIN")
                && !onlyAtomic
                && !word.isAny(
                        "WORK", "TRANSACTION", "TRAN", "ISOLATION", "READ", "IMMEDIATE", "DEFERRED", "EXCLUSIVE")) {
            mayHaveBody = true;
            blockDepth++;
        }
        if (previous.is("END") && word.isAny("IF", "LOOP", "WHILE", "REPEAT", "FOR") && mayHaveBody && !onlyAtomic) {
            // The preceding END closed a construct whose start was not counted.
            blockDepth++;
        } else if (mayHaveBody && (onlyAtomic ? previous.is("BEGIN") && word.is("ATOMIC") : word.is("BEGIN"))) {
            blockDepth++;
        } else if (blockDepth > 0 && word.is("CASE") && !previous.is("END")) {
            blockDepth++;
        } else if (mayHaveBody && word.is("END")) {
            blockDepth--;
        }
    }

    /**
     * The rows of a long INSERT differ in their nulls and signs, so the outline keeps only their words, and the
     * parentheses after those words.
     */
    private void appendToOutline(SqlToken sqlToken, SqlToken head) {
        boolean isValue = (sqlToken.kind() == SqlToken.SqlTokenKind.STRING && !head.isAny("DO", "EXECUTE"))
                || (sqlToken.kind() == SqlToken.SqlTokenKind.WORD
                        && Character.isDigit(sqlToken.source().charAt(sqlToken.start())));
        boolean afterName = previous != null && previous.isName() && outline.charAt(outline.length() - 2) != '0';
        if (inValues
                && (isValue
                        || sqlToken.isAny("NULL", "TRUE", "FALSE")
                        || (sqlToken.kind() == SqlToken.SqlTokenKind.SYMBOL
                                && !(afterName && sqlToken.isAny("(", "."))))) {
            return;
        }
        inValues |= sqlToken.is("VALUES") && sqlVerb != SqlVerb.SELECT && sqlVerb != SqlVerb.OTHER;
        if (isValue) {
            outline.append("0 ");
        } else {
            outline.append(sqlToken.source(), sqlToken.start(), sqlToken.end()).append(' ');
        }
    }

    SqlStatement build(String text, int line) {
        return new SqlStatement(
                text,
                line,
                sqlVerb != null ? sqlVerb : first != null && first.is("WITH") ? SqlVerb.SELECT : SqlVerb.OTHER,
                outline.toString());
    }
}
