package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.internal.sql.SqlTokens;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Tells whether each COMMIT of a procedure only closes a BEGIN TRAN of that procedure. Any other COMMIT would commit the
 * transaction of the caller. A BEGIN TRAN counts only where it is certain to have run.
 */
final class SqlServerCommitNesting {
    /** No condition contains these words, so the first of them after an IF begins the statement that the IF governs. */
    private static final String[] STATEMENT_STARTS = {
        ";",
        "BEGIN",
        "RETURN",
        "THROW",
        "RAISERROR",
        "PRINT",
        "SET",
        "INSERT",
        "DELETE",
        "EXEC",
        "EXECUTE",
        "COMMIT",
        "ROLLBACK"
    };

    private final SqlTokens tokens;
    private boolean hasStrayCommit;
    private boolean commitsAfterCall;

    /** @param tokens the statements, without the header that creates their procedure or trigger */
    SqlServerCommitNesting(SqlTokens tokens) {
        this.tokens = tokens;
        scan();
    }

    /** Returns whether some path through the code may reach a COMMIT that has no BEGIN TRAN of its own. */
    boolean hasStrayCommit() {
        return hasStrayCommit;
    }

    /** Returns whether a COMMIT follows a call, whose ROLLBACK would leave that COMMIT without its BEGIN TRAN. */
    boolean commitsAfterCall() {
        return commitsAfterCall;
    }

    private void scan() {
        boolean hasJumps = tokens.find(0, "GOTO") < tokens.size();
        // For each open transaction, this holds the depth of the block that began it.
        Deque<Integer> begun = new ArrayDeque<>();
        int depth = 0;
        boolean isConditional = false;
        boolean hasCalled = false;
        for (int i = 0; i < tokens.size(); i++) {
            if (isKeyword(i, "BEGIN") && tokens.at(i + 1).isAny("TRAN", "TRANSACTION", "DISTRIBUTED")) {
                if (!isConditional) {
                    begun.push(depth);
                }
            } else if (isKeyword(i, "BEGIN", "CASE") && !tokens.at(i + 1).isAny("DIALOG", "CONVERSATION")) {
                depth++;
            } else if (isKeyword(i, "END")) {
                // A condition or an error may have skipped the block.
                int outer = --depth;
                begun.removeIf(inner -> inner > outer);
            } else if (isKeyword(i, "WHILE")) {
                // A loop may repeat its COMMIT.
                begun.clear();
            } else if (isKeyword(i, "COMMIT")) {
                hasStrayCommit |= hasJumps || begun.isEmpty();
                commitsAfterCall |= hasCalled;
                if (!isFollowedByReturn(i)) {
                    begun.poll();
                }
            }
            hasCalled |= isKeyword(i, "EXEC", "EXECUTE");
            isConditional = isKeyword(i, "IF", "ELSE", "WHILE") || (isConditional && !isKeyword(i, STATEMENT_STARTS));
        }
    }

    private boolean isFollowedByReturn(int commit) {
        int next = tokens.at(commit + 1).isAny("TRAN", "TRANSACTION", "WORK") ? commit + 2 : commit + 1;
        return tokens.at(next).is("RETURN") || tokens.matchesAt(next, ";", "RETURN");
    }

    private boolean isKeyword(int index, String... words) {
        return SqlServerSourceTraits.isKeyword(tokens, index, words);
    }
}
