package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Results;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sorts out the messages that a server-side loop has sent: its progress messages, the items of its report, and the
 * notices of the calls.
 */
final class PgMessages {
    private final PgNotices notices;
    private boolean begun;
    private boolean noisy;
    private boolean written;
    private long pieces;
    private int callsBegun;
    private String lastState = "";

    /** This is null unless the last chunk of the report ended a row whose commit may not have followed. */
    private @Nullable String lastTransaction;

    /** Reports each notice of a call, under that call's index. */
    PgMessages(PgNotices notices, PgBlock block, Results results) throws SQLException {
        this.notices = notices;
        int behind = 0;
        for (PgNotices.Notice notice : notices.all()) {
            switch (notice.sqlState()) {
                case PgBlock.MARK -> {
                    begun = true;
                    behind = Integer.parseInt(notice.text());
                }
                case PgBlock.CALLING -> {
                    callsBegun++;
                    lastState = notice.text();
                    lastTransaction = null;
                }
                case PgBlock.ITEMS -> {
                    pieces++;
                    lastTransaction =
                            notice.detail() == null ? null : notice.detail().substring(1);
                    written |= lastTransaction != null && !lastTransaction.isEmpty();
                    behind += lastTransaction == null ? 0 : 1;
                }
                default -> {
                    noisy = true;
                    results.notice(block.callAt(behind, notice.line()), notice.text());
                }
            }
        }
    }

    /** Returns whether a committing loop got as far as its first row. */
    boolean hasBegun() {
        return begun;
    }

    boolean hasNotices() {
        return noisy;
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
    String lastTransaction() {
        return lastTransaction;
    }

    /** Returns how many calls of a routine that may commit were started. */
    int callsBegun() {
        return callsBegun;
    }

    /** Returns the value of {@link PgAutoCommitGuard#STATE} before the last call that was started. */
    String lastState() {
        return lastState;
    }

    void readItems(Consumer<String> reader, boolean withLastPiece) throws SQLException {
        long left = withLastPiece ? pieces : pieces - 1;
        for (PgNotices.Notice notice : notices.all()) {
            if (notice.sqlState().equals(PgBlock.ITEMS) && left-- > 0) {
                reader.accept(notice.text());
            }
        }
    }
}
