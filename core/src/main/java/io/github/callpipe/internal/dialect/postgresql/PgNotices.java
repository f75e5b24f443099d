package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.ReflectiveCalls;
import io.github.callpipe.internal.dialect.ServerNotices;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import io.github.callpipe.internal.spool.Spool;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Collects the notices of a statement in bounded memory. The driver keeps them all until the statement ends, but lets
 * another thread remove them in the meantime.
 */
final class PgNotices implements ServerNotices {
    private static final Set<String> LOOP_MESSAGE_SQLSTATES = Set.of(
            PgBatchBlock.PROGRESS_SQLSTATE, PgBatchBlock.REPORT_ITEMS_SQLSTATE, PgBatchBlock.CALL_STARTED_SQLSTATE);
    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,9}");

    /**
     * One notice from the server.
     *
     * @param detail set only for one of the loop's own messages, whose text is then the bare message
     * @param line the line that the outermost block was running, or 0
     */
    record ServerNotice(
            String sqlState, String text, @Nullable String detail, int line) {}

    private final TrackedConnection link;
    private final Statement statement;
    private final Spool collected = new Spool();

    /** The last warning is remembered, because the driver may append one more to a chain that has just been cleared. */
    private @Nullable SQLWarning lastWarning;

    private boolean closed;

    /** Starts collecting. This must happen before the statement is executed. */
    PgNotices(TrackedConnection link, Statement statement) throws SQLException {
        // An abandoned batch may have left its notices, which the other thread could collect before the driver drops
        // them.
        statement.clearWarnings();
        this.link = link;
        this.statement = statement;
        link.whileWaiting(this::collectPending);
    }

    private synchronized void collectPending() throws SQLException {
        SQLWarning fresh = closed ? null : statement.getWarnings();
        if (fresh != null) {
            statement.clearWarnings();
        }
        spoolChain(lastWarning == null ? null : lastWarning.getNextWarning());
        spoolChain(fresh);
    }

    private void spoolChain(@Nullable SQLWarning first) {
        for (SQLWarning notice = first; notice != null; notice = notice.getNextWarning()) {
            String state = String.valueOf(notice.getSQLState());
            Object fields = ReflectiveCalls.call(notice, "getServerErrorMessage");
            collected.add(
                    fields != null && LOOP_MESSAGE_SQLSTATES.contains(state)
                            ? new Object[] {
                                state,
                                ReflectiveCalls.call(fields, "getMessage"),
                                ReflectiveCalls.call(fields, "getDetail"),
                                0L
                            }
                            : new Object[] {state, PgErrors.formatNotice(notice), null, outermostLine(fields)});
            lastWarning = notice;
        }
    }

    /**
     * The last line of the context describes the outermost block. In every language, the only number in that line is
     * the line number.
     */
    private static long outermostLine(@Nullable Object fields) {
        String context = fields == null ? "" : String.valueOf(ReflectiveCalls.call(fields, "getWhere"));
        Matcher number = NUMBER.matcher(context).region(context.lastIndexOf('\n') + 1, context.length());
        return number.find() ? Long.parseLong(number.group()) : 0;
    }

    /** Returns all notices so far, without removing them. */
    synchronized Iterable<ServerNotice> all() throws SQLException {
        collectPending();
        return () -> StreamSupport.stream(collected.spliterator(), false)
                .map(kept -> new ServerNotice(
                        String.valueOf(kept[0]),
                        String.valueOf(kept[1]),
                        (String) kept[2],
                        ((Long) requireNonNull(kept[3])).intValue()))
                .iterator();
    }

    synchronized boolean isEmpty() throws SQLException {
        collectPending();
        return collected.size() == 0;
    }

    @Override
    public synchronized void drainTo(BiConsumer<String, String> taker) throws SQLException {
        collectPending();
        for (@Nullable Object[] notice : collected) {
            taker.accept(String.valueOf(notice[0]), String.valueOf(notice[1]));
        }
        collected.close();
    }

    @Override
    public synchronized void close() {
        link.whileWaiting(null);
        closed = true;
        lastWarning = null;
        collected.close();
    }
}
