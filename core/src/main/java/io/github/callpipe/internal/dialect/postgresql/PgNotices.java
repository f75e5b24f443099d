package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Notices;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.dialect.postgresql.text.PgErrors;
import io.github.callpipe.internal.shared.Spool;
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
final class PgNotices implements Notices {
    private static final Set<String> LOOPS_OWN = Set.of(PgBlock.MARK, PgBlock.ITEMS, PgBlock.CALLING);
    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,9}");

    /**
     * One notice from the server.
     *
     * @param detail set only for one of the loop's own messages, whose text is then the bare message
     * @param line the line that the outermost block was running, or 0
     */
    record Notice(String sqlState, String text, @Nullable String detail, int line) {}

    private final Link link;
    private final Statement statement;
    private final Spool taken = new Spool();

    /** The last warning is remembered, because the driver may append one more to a chain that has just been cleared. */
    private @Nullable SQLWarning last;

    private boolean closed;

    /** Starts collecting. This must happen before the statement is executed. */
    PgNotices(Link link, Statement statement) throws SQLException {
        // An abandoned batch may have left its notices, which the other thread could collect before the driver drops
        // them.
        statement.clearWarnings();
        this.link = link;
        this.statement = statement;
        link.meanwhile(this::take);
    }

    private synchronized void take() throws SQLException {
        SQLWarning fresh = closed ? null : statement.getWarnings();
        if (fresh != null) {
            statement.clearWarnings();
        }
        keep(last == null ? null : last.getNextWarning());
        keep(fresh);
    }

    private void keep(@Nullable SQLWarning first) {
        for (SQLWarning notice = first; notice != null; notice = notice.getNextWarning()) {
            String state = String.valueOf(notice.getSQLState());
            Object fields = Reflected.call(notice, "getServerErrorMessage");
            taken.add(
                    fields != null && LOOPS_OWN.contains(state)
                            ? new Object[] {
                                state, Reflected.call(fields, "getMessage"), Reflected.call(fields, "getDetail"), 0L
                            }
                            : new Object[] {state, PgErrors.notice(notice), null, outermostLine(fields)});
            last = notice;
        }
    }

    /**
     * The last line of the context describes the outermost block. In every language, the only number in that line is
     * the line number.
     */
    private static long outermostLine(@Nullable Object fields) {
        String context = fields == null ? "" : String.valueOf(Reflected.call(fields, "getWhere"));
        Matcher number = NUMBER.matcher(context).region(context.lastIndexOf('\n') + 1, context.length());
        return number.find() ? Long.parseLong(number.group()) : 0;
    }

    /** Returns all notices so far, without removing them. */
    synchronized Iterable<Notice> all() throws SQLException {
        take();
        return () -> StreamSupport.stream(taken.spliterator(), false)
                .map(kept -> new Notice(
                        String.valueOf(kept[0]),
                        String.valueOf(kept[1]),
                        (String) kept[2],
                        ((Long) requireNonNull(kept[3])).intValue()))
                .iterator();
    }

    synchronized boolean isEmpty() throws SQLException {
        take();
        return taken.size() == 0;
    }

    @Override
    public synchronized void drainTo(BiConsumer<String, String> taker) throws SQLException {
        take();
        for (@Nullable Object[] notice : taken) {
            taker.accept(String.valueOf(notice[0]), String.valueOf(notice[1]));
        }
        taken.close();
    }

    @Override
    public synchronized void close() {
        link.meanwhile(null);
        closed = true;
        last = null;
        taken.close();
    }
}
