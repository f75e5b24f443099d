package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Results;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a loop in the server has said: its marks, the items of its answer, and the notices of the calls. */
final class PgMessages {
    private final PgNotices notices;
    private boolean begun;
    private boolean noisy;
    private boolean written;
    private long pieces;
    private int callsBegun;
    private String lastState = "";

    /** Null unless the last piece ended a row whose commit may not have followed. */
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

    /** Whether a loop that commits got as far as its first row. */
    boolean hasBegun() {
        return begun;
    }

    boolean hasNotices() {
        return noisy;
    }

    /** Whether a row that was reported before its commit had written anything. */
    boolean hasWritten() {
        return written;
    }

    /** The id of the transaction that may have been cut off after its row was reported; empty if it had none; null if there is no such row. */
    @Nullable
    String lastTransaction() {
        return lastTransaction;
    }

    /** How many calls of a routine that may commit were started. */
    int callsBegun() {
        return callsBegun;
    }

    /** What {@link PgAutoCommitGuard#STATE} gave before the last of those calls. */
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
