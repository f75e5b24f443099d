package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.internal.sql.SqlTokens;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers questions about what one piece of Transact-SQL may do. Statements need no terminators in that language, so
 * each answer errs on the side that makes a run more careful.
 */
final class SqlServerSourceTraits {
    private static final String[] WRITE_KEYWORDS = {
        "INSERT",
        "UPDATE",
        "DELETE",
        "MERGE",
        "TRUNCATE",
        "CREATE",
        "ALTER",
        "DROP",
        "GRANT",
        "REVOKE",
        "DENY",
        "WRITETEXT",
        "UPDATETEXT",
        "SEND",
        "RECEIVE",
        "DBCC",
        "ENABLE",
        "DISABLE",
        "DIALOG",
        "CONVERSATION"
    };

    /** After these tokens, a query in parentheses is part of a larger statement. */
    private static final String[] BEFORE_SUBQUERY = {
        "=",
        ",",
        "+",
        "-",
        "*",
        "/",
        "%",
        "<",
        ">",
        "IN",
        "EXISTS",
        "FROM",
        "JOIN",
        "APPLY",
        "USING",
        "AND",
        "OR",
        "NOT",
        "IF",
        "WHILE",
        "WHERE",
        "ON",
        "CASE",
        "WHEN",
        "THEN",
        "RETURN",
        "SELECT",
        "VALUES",
        "ANY",
        "ALL",
        "SOME",
        "BETWEEN",
        "LIKE",
        "COALESCE",
        "ISNULL",
        "NULLIF",
        "CAST",
        "CONVERT",
        "TOP",
        "FOR",
        "UNION",
        "EXCEPT",
        "INTERSECT"
    };

    /** These words end the search for the INTO of a SELECT, a FETCH or an OUTPUT clause. */
    private static final String[] AFTER_INTO = {
        "INTO", "SELECT", "INSERT", "MERGE", "UPDATE", "DELETE", "FETCH", "OUTPUT", "VALUES", "RECEIVE", ";"
    };

    private final SqlTokens tokens;

    /** @param tokens the statements, without the header that creates their procedure or trigger */
    SqlServerSourceTraits(SqlTokens tokens) {
        this.tokens = tokens;
    }

    /** Returns whether one of the keywords is at the index, rather than a variable or a column of that name. */
    private boolean isKeyword(int index, String... words) {
        return isKeyword(tokens, index, words);
    }

    static boolean isKeyword(SqlTokens tokens, int index, String... words) {
        return tokens.at(index).isAny(words) && !tokens.at(index - 1).isAny("@", ".", "#");
    }

    /** Returns whether any of the phrases appears. Each is a sequence of keywords and symbols, separated by spaces. */
    boolean hasPhrase(String... phrases) {
        return Stream.of(phrases)
                .map(phrase -> phrase.split(" ", -1))
                .anyMatch(words -> IntStream.range(0, tokens.size())
                        .anyMatch(i -> isKeyword(i, words[0]) && tokens.matchesAt(i, words)));
    }

    boolean createsTemporaryTable() {
        return hasPhrase("CREATE TABLE #")
                || IntStream.range(0, tokens.size())
                        .anyMatch(i -> tokens.matchesAt(i, "INTO", "#")
                                && !tokens.at(i - 1).isAny("INSERT", "MERGE"));
    }

    boolean mayWrite() {
        return IntStream.range(0, tokens.size()).anyMatch(this::isWrite)
                || hasPhrase("COMMIT", "ROLLBACK", "TRAN", "TRANSACTION");
    }

    /** A table variable is private to its call. */
    private boolean isWrite(int index) {
        int target = tokens.at(index + 1).isAny("INTO", "FROM") ? index + 2 : index + 1;
        return (isKeyword(index, WRITE_KEYWORDS) || isKeyword(index, "INTO"))
                && !tokens.at(target).is("@");
    }

    /** Returns whether a ROLLBACK is followed by a write or a call, before the procedure or its CATCH block is left. */
    boolean writesAfterRollback() {
        boolean hasRolledBack = false;
        for (int i = 0; i < tokens.size(); i++) {
            if (hasRolledBack && (isWrite(i) || isKeyword(i, "EXEC", "EXECUTE"))) {
                return true;
            }
            hasRolledBack = isKeyword(i, "ROLLBACK") || (hasRolledBack && !isKeyword(i, "RETURN", "THROW"));
        }
        return false;
    }

    boolean maySendResultSets() {
        boolean awaitsInsertSource = false;
        boolean isChangingRows = false;
        for (int i = 0; i < tokens.size(); i++) {
            if (tokens.at(i).is("(")) {
                boolean isQuery = isQueryInParentheses(i);
                if (isQuery && !awaitsInsertSource) {
                    return true;
                }
                awaitsInsertSource &= !isQuery;
                i = tokens.closingParenthesis(i);
            } else if ((isKeyword(i, "SELECT") && !awaitsInsertSource && returnsRows(i))
                    || (isKeyword(i, "OUTPUT") && isChangingRows && !hasInto(i))
                    || (isKeyword(i, "FETCH") && !tokens.at(i - 1).isAny("ROW", "ROWS") && !hasInto(i))
                    || isKeyword(i, "DBCC", "READTEXT", "RECEIVE", "STATISTICS")) {
                return true;
            } else if (isKeyword(i, "INSERT", "UPDATE", "DELETE", "MERGE", "SELECT", "VALUES", "EXEC", "EXECUTE")) {
                awaitsInsertSource = isKeyword(i, "INSERT");
                isChangingRows = !isKeyword(i, "EXEC", "EXECUTE") && (isChangingRows || !isKeyword(i, "SELECT"));
            } else if (tokens.at(i).isAny(";", "END", "IF", "SET", "ELSE")) {
                awaitsInsertSource = false;
            }
        }
        return false;
    }

    private boolean isQueryInParentheses(int open) {
        int first = open;
        while (tokens.at(first).is("(")) {
            first++;
        }
        boolean isCommonTableExpression = open > 0 && tokens.at(open - 1).is("AS");
        return tokens.at(first).is("SELECT")
                && !isCommonTableExpression
                && !tokens.at(open - 1).isAny(BEFORE_SUBQUERY);
    }

    private boolean returnsRows(int select) {
        int first = tokens.at(select + 1).isAny("DISTINCT", "ALL") ? select + 2 : select + 1;
        if (tokens.at(first).is("TOP")) {
            first = tokens.at(first + 1).is("(") ? tokens.closingParenthesis(first + 1) + 1 : first + 2;
        }
        boolean assigns = tokens.at(first).is("@")
                && (tokens.at(first + 2).is("=")
                        || (tokens.at(first + 2).isAny("+", "-", "*")
                                && tokens.at(first + 3).is("=")));
        return !assigns
                && !tokens.at(select - 1).isAny("FOR", "UNION", "ALL", "EXCEPT", "INTERSECT")
                && !hasInto(select);
    }

    private boolean hasInto(int start) {
        return tokens.at(tokens.find(start + 1, AFTER_INTO)).is("INTO");
    }

    /**
     * Describes something that the code may do after an error which it does not catch, and that outlasts the rollback
     * of its row. Returns null if there is nothing of that kind.
     */
    @Nullable
    String describeWorkAfterError() {
        String lasting = Stream.of(
                        "CONTEXT_INFO",
                        "NEXT VALUE FOR",
                        "SYMMETRIC KEY",
                        "MASTER KEY",
                        "OPENQUERY",
                        "OPENROWSET",
                        "OPENDATASOURCE")
                .filter(this::hasPhrase)
                .findFirst()
                .orElse(null);
        if (lasting != null) {
            return "uses " + lasting;
        }
        int tryDepth = 0;
        boolean abortsAtErrors = alwaysAbortsAtErrors();
        boolean mayHaveFailed = false;
        boolean hasUnguardedStatement = false;
        boolean isInCatch = false;
        boolean hasRolledBack = false;
        boolean keepsWork = false;
        for (int i = 0; i < tokens.size(); i++) {
            boolean beginsWork =
                    (isWrite(i) && !tokens.at(i - 1).isAny("INSERT", "MERGE")) || isKeyword(i, "EXEC", "EXECUTE");
            keepsWork |= hasRolledBack && beginsWork;
            tryDepth += tryDepthChangeAt(i);
            isInCatch = tokens.matchesAt(i, "BEGIN", "CATCH") || (isInCatch && !tokens.matchesAt(i, "END", "CATCH"));
            if (isKeyword(i, "CURSOR")
                    && !tokens.at(i - 2).is("@")
                    && !tokens.at(i - 3).is("@")
                    && !tokens.at(i + 1).is("LOCAL")) {
                return "closes a global cursor";
            } else if (tokens.qualifiedNameAt(i).size() > 3) {
                return "uses a linked server";
            } else if (mayHaveFailed && isKeyword(i, "PRINT")) {
                return hasRolledBack ? "goes on after its ROLLBACK" : "has a PRINT";
            } else if ((mayHaveFailed || hasUnguardedStatement) && keepsWork && beginsWork) {
                return "goes on after its ROLLBACK";
            }
            hasUnguardedStatement |= tryDepth == 0 && !abortsAtErrors && mayFail(i);
            hasRolledBack = isKeyword(i, "ROLLBACK") || (hasRolledBack && !isKeyword(i, "RETURN", "THROW"));
            // RAISERROR never ends a procedure by itself. Other errors do so only under XACT_ABORT, and a test of
            // @@ERROR or a ROLLBACK outside a handler shows that the procedure counts on that.
            mayHaveFailed |= tryDepth == 0
                    && (isKeyword(i, "RAISERROR")
                            || (!abortsAtErrors
                                    && (tokens.matchesAt(i, "@", "@", "ERROR") || isKeyword(i, "ROLLBACK"))
                                    && !isInCatch));
        }
        return null;
    }

    /**
     * Returns whether the code may go on after an error, because neither a TRY block nor XACT_ABORT would stop it. An
     * error in a CATCH block is no different from one outside.
     */
    boolean mayIgnoreErrors() {
        boolean abortsAtErrors = alwaysAbortsAtErrors();
        int tryDepth = 0;
        for (int i = 0; i < tokens.size(); i++) {
            tryDepth += tryDepthChangeAt(i);
            if (tryDepth == 0
                    && (isKeyword(i, "RAISERROR")
                            || (!abortsAtErrors && (mayFail(i) || tokens.matchesAt(i, "SET", "@"))))) {
                return true;
            }
        }
        return false;
    }

    private int tryDepthChangeAt(int index) {
        return tokens.matchesAt(index, "BEGIN", "TRY") ? 1 : tokens.matchesAt(index, "END", "TRY") ? -1 : 0;
    }

    private boolean mayFail(int index) {
        return isWrite(index) || isKeyword(index, "SELECT", "EXEC", "EXECUTE", "CAST", "CONVERT", "/", "%");
    }

    /** XACT_ABORT counts only if it is set before any branch or ROLLBACK, and is never turned off. */
    private boolean alwaysAbortsAtErrors() {
        int first = tokens.find(0, "XACT_ABORT", "IF", "WHILE", "GOTO", "ROLLBACK", "TRY");
        return tokens.matchesAt(first, "XACT_ABORT", "ON") && !hasPhrase("XACT_ABORT OFF");
    }
}
