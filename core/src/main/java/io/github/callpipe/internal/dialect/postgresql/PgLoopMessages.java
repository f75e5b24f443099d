package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.CallResultHandler;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sorts out the messages that a server-side loop has sent: its progress messages, the items of its report, and the
 * notices of the calls.
 */
final class PgLoopMessages {
    private final PgNotices notices;
    private boolean begun;
    private boolean sawNotices;
    private boolean written;
    private long reportChunks;
    private int callsBegun;
    private String stateBeforeLastCall = "";

    /** This is null unless the last chunk of the report ended a row whose commit may not have followed. */
    private @Nullable String lastTransactionId;

    /** Reports each notice of a call, under that call's index. */
    PgLoopMessages(PgNotices notices, PgBatchBlock block, CallResultHandler callResultHandler) throws SQLException {
        this.notices = notices;
        int behind = 0;
        for (PgNotices.ServerNotice serverNotice : notices.all()) {
            switch (serverNotice.sqlState()) {
                case PgBatchBlock.PROGRESS_SQLSTATE -> {
                    begun = true;
                    behind = Integer.parseInt(serverNotice.text());
                }
                case PgBatchBlock.CALL_STARTED_SQLSTATE -> {
                    callsBegun++;
                    stateBeforeLastCall = serverNotice.text();
                    lastTransactionId = null;
                }
                case PgBatchBlock.REPORT_ITEMS_SQLSTATE -> {
                    reportChunks++;
                    lastTransactionId = serverNotice.detail() == null
                            ? null
                            : serverNotice.detail().substring(1);
                    written |= lastTransactionId != null && !lastTransactionId.isEmpty();
                    behind += lastTransactionId == null ? 0 : 1;
                }
                default -> {
                    sawNotices = true;
                    callResultHandler.notice(block.callIndexAt(behind, serverNotice.line()), serverNotice.text());
                }
            }
        }
    }

    /** Returns whether a committing loop got as far as its first row. */
    boolean hasBegun() {
        return begun;
    }

    boolean hasNotices() {
        return sawNotices;
    }

    /** Returns whether any row that was reported before its commit had written anything. */
    boolean hasWritten() {
        return written;
    }

    /**
     * Returns the id of the transaction that may have been cut off after its row was reported. Returns empty text if
     * that transaction had no id, and null if there is no such row.
     */
    @Nullable
    String lastTransactionId() {
        return lastTransactionId;
    }

    /** Returns how many calls of a routine that may commit were started. */
    int callsBegun() {
        return callsBegun;
    }

    /** Returns the value of {@link PgAutoCommitGuard#TRANSACTION_STATE_SQL} before the last call that was started. */
    String stateBeforeLastCall() {
        return stateBeforeLastCall;
    }

    void readItems(Consumer<String> reader, boolean withLastPiece) throws SQLException {
        long left = withLastPiece ? reportChunks : reportChunks - 1;
        for (PgNotices.ServerNotice serverNotice : notices.all()) {
            if (serverNotice.sqlState().equals(PgBatchBlock.REPORT_ITEMS_SQLSTATE) && left-- > 0) {
                reader.accept(serverNotice.text());
            }
        }
    }
}
