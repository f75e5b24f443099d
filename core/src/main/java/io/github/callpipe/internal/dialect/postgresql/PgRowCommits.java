package io.github.callpipe.internal.dialect.postgresql;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.RowCommits;
import io.github.callpipe.internal.shared.Resources;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Commits each row inside the loop. Only the batch's last commit waits for the disk.
 *
 * <p>An error outside a handler ends the block, and its variables are lost. So each row's outcome leaves the block
 * before the row's commit: it goes into the journal, or else into a notice.
 */
final class PgRowCommits implements PgBlock.RowEnd {
    private static final String ASYNCHRONOUS = "pg_catalog.set_config('synchronous_commit', 'off', true)";
    private static final String ID = "pg_catalog.txid_current_if_assigned()";
    private static final String MAY_FLUSH =
            "SELECT pg_catalog.bool_and(pg_catalog.has_function_privilege(oid, 'EXECUTE')) FROM pg_catalog.pg_proc WHERE proname = 'pg_logical_emit_message'";

    private final Link link;

    private final RowCommits.@Nullable Journal journal;
    private final RowCommits.@Nullable Keys keys;
    private final boolean untilWrite;
    private final boolean byRoutine;
    private final boolean readOnly;

    /** This is true if the batch can end with a commit that waits until all earlier commits are on disk. */
    private final boolean canFlush;

    PgRowCommits(Link link, RowCommits commits) throws SQLException {
        this.link = link;

        this.journal = commits.journal();
        this.keys = commits.keys();
        this.untilWrite = commits.kind() == RowCommits.Kind.UNTIL_WRITE;
        this.byRoutine = commits.kind() == RowCommits.Kind.BY_ROUTINE;
        this.readOnly = link.connection().isReadOnly();
        this.canFlush = journal != null || (!untilWrite && mayFlush(link));
    }

    static boolean mayFlush(Link link) throws SQLException {
        return link.learn(
                        FlushRight.class,
                        () -> link.remember(MAY_FLUSH, () -> new FlushRight("t".equals(link.text(MAY_FLUSH)))))
                .granted();
    }

    private record FlushRight(boolean granted) {}

    @Override
    public List<String> arrays() {
        return Stream.of(journal == null ? null : "heads", keys == null ? null : "keys")
                .filter(Objects::nonNull)
                .toList();
    }

    /** Returns the literals of the arrays that {@link #arrays} names. */
    List<String> arrayValues(int calls, IntToLongFunction rowOfCall) {
        return Stream.<@Nullable LongFunction<String>>of(
                        journal == null ? null : journal::head, keys == null ? null : keys::key)
                .filter(Objects::nonNull)
                .map(text -> IntStream.range(0, calls)
                        .mapToLong(rowOfCall)
                        .mapToObj(text)
                        .collect(joining(",", "{", "}")))
                .toList();
    }

    @Override
    public boolean sendsEachRow() {
        return journal == null && !untilWrite;
    }

    @Override
    public boolean allowsHandler() {
        return !byRoutine;
    }

    /**
     * The first row's transaction signs the journal, so that another run that takes over either stops this loop or
     * waits for it.
     */
    @Override
    public String beforeRows() {
        return journal == null ? "" : poolersState() + sign(journal, "next_entry");
    }

    static String sign(RowCommits.Journal journal, String entry) {
        return journal.sign(entry)
                + "; IF NOT FOUND THEN RAISE 'another run has taken over the checkpoint' USING ERRCODE = '"
                + PgBlock.TAKEN_OVER + "'; END IF; ";
    }

    /**
     * The lock is taken before the clock is read. So a run that waits for the lock after the lease has expired misses
     * no row.
     */
    @Override
    public String isShutOut() {
        return journal == null
                ? ""
                : "(NOT pg_catalog.pg_try_advisory_xact_lock_shared(" + journal.lockKey() + ") AND turn > 0) OR ";
    }

    @Override
    public String beforeCall() {
        String started = byRoutine && journal != null
                ? record(journal, "heads[turn] || '" + RowCommits.Journal.STARTED + "'") + recordKey()
                        + PgBlock.evaluate(ASYNCHRONOUS) + "COMMIT; "
                : "";
        return started
                + (byRoutine
                        ? PgBlock.raise(PgBlock.CALLING, PgAutoCommitGuard.STATE)
                        : keys == null ? "" : "failed := false; ")
                + (readOnly ? "SET TRANSACTION READ ONLY; " : "")
                + poolersState();
    }

    private String poolersState() {
        return link.pooler() instanceof PgPooler pooler ? pooler.restoreSettingsInLoop() : "";
    }

    private static String record(RowCommits.Journal journal, String content) {
        return journal.insert("next_entry", content) + "; next_entry := next_entry + 1; ";
    }

    private String recordKey() {
        return keys == null ? "" : keys.insert("keys[turn]", "1000 * EXTRACT(epoch FROM pg_catalog.now())") + "; ";
    }

    @Override
    public String check() {
        return "SET CONSTRAINTS ALL IMMEDIATE; ";
    }

    @Override
    public String recordPiece(String piece) {
        return journal == null ? "" : record(journal, "'" + RowCommits.Journal.REPORT + "' || " + piece);
    }

    @Override
    public String afterCall() {
        if (untilWrite) {
            return "IF " + ID + " IS NOT NULL THEN items := items || '~'::text; EXIT batch; END IF; " + "COMMIT; ";
        }
        String key = byRoutine || keys == null ? "" : "IF NOT failed THEN " + recordKey() + "END IF; ";
        if (journal != null) {
            return key + record(journal, "heads[turn] || '" + RowCommits.Journal.REPORT + "' || item || ';'")
                    + PgBlock.evaluate(ASYNCHRONOUS) + "COMMIT; ";
        }
        return key + PgBlock.raise(PgBlock.ITEMS, "item || ';', DETAIL = pg_catalog.concat('.', " + ID + ")")
                + (canFlush
                        ? "unflushed := CASE WHEN " + ID + " IS NULL THEN unflushed ELSE " + ASYNCHRONOUS + " END; "
                        : "")
                + "COMMIT; ";
    }

    @Override
    public String afterRows() {
        if (untilWrite) {
            return "";
        }
        return (journal != null
                        ? poolersState() + sign(journal, "next_entry | " + RowCommits.Journal.SPAN)
                        : "IF unflushed IS NOT NULL THEN " + flush() + " END IF; ")
                + "COMMIT; ";
    }

    static String flush() {
        return Resources.fill(PostgresDialect.sql("flush.sql"), Map.of());
    }

    /** BEGIN keeps the block's last transaction open, which also keeps the connection that a pooler has lent. */
    @Override
    public String afterBlock() {
        return untilWrite || link.pooler() != null ? "; BEGIN" + (readOnly ? " READ ONLY" : "") : "";
    }
}
