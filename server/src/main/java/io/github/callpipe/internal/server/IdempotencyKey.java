package io.github.callpipe.internal.server;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Resources;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.run.Digest;
import io.github.callpipe.internal.run.Ledger;
import io.github.callpipe.internal.run.OwnTable;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.step.Input;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** A request's key, recorded with its answer in table {@code callpipe_request}, in the transaction of its work. */
final class IdempotencyKey implements Ledger {
    private static final int FORMAT_VERSION = 1;

    /** One request in so many removes all expired keys. */
    private static final int SWEEP = 500;

    private static final AtomicLong REQUESTS = new AtomicLong();

    private record Entry(int version, String request, String format, String answer) {}

    private final Link link;
    private final String table;
    private final String key;
    private final String request;
    private final Answer answer;
    private boolean tooLarge;

    /** Waits for a request with the same key that is still running. */
    IdempotencyKey(Session session, String key, String request, Answer answer) throws SQLException {
        if (key.isBlank() || key.length() > Limits.KEY_LENGTH) {
            throw new HttpProblem(400, "Idempotency-Key takes 1 to " + Limits.KEY_LENGTH + " characters.");
        }
        this.link = session.link();
        this.key = Digest.of(key);
        this.request = Digest.of(request);
        this.answer = answer;
        this.table = OwnTable.ensure(
                session, "callpipe_request", Resources.text(IdempotencyKey.class, "requests.sql"), "Idempotency-Key");
        if (!session.lock(table + "/" + this.key, Limits.WAIT)) {
            throw new HttpProblem(
                    409, "A request with this Idempotency-Key is still running. Send this one again later.");
        }
        if (REQUESTS.getAndIncrement() % SWEEP == 0) {
            link.update("DELETE FROM " + table + " WHERE expires < ?", System.currentTimeMillis());
        }
    }

    /** Whether the request was done before. If so, the answer now holds the first one. */
    boolean repeats() throws SQLException {
        link.update("DELETE FROM " + table + " WHERE key_digest = ? AND expires < ?", key, System.currentTimeMillis());
        List<Entry> found = link.query(
                "SELECT format_version, request_digest, answer_format, answer FROM " + table + " WHERE key_digest = ?",
                row -> new Entry(
                        row.getInt(1), row.getString(2), row.getString(3), requireNonNullElse(row.getString(4), "")),
                key);
        for (Entry entry : found) {
            if (entry.version() != FORMAT_VERSION || !entry.request().equals(request)) {
                throw new HttpProblem(409, "This Idempotency-Key was used for another request. Nothing was run.");
            }
            answer.repeat(Format.valueOf(entry.format()), Base64.getDecoder().decode(entry.answer()));
        }
        return !found.isEmpty();
    }

    /** Refuses the request, if its answer was too large to keep. */
    void checkKept() {
        if (tooLarge) {
            throw new HttpProblem(
                    413,
                    "The answer is larger than the " + (Limits.KEPT_BYTES >> 20)
                            + " MiB that are kept for an Idempotency-Key. Nothing is committed.");
        }
    }

    /** A transaction without rows has no work that could be done twice. */
    @Override
    public void record(Stream<Input> rows) throws IOException {
        if (rows.findAny().isEmpty()) {
            return;
        }
        tooLarge = answer.bytes().size() > Limits.KEPT_BYTES;
        if (tooLarge) {
            throw new IOException("it is too large to keep");
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        answer.bytes().copyTo(bytes);
        try {
            link.update(
                    "INSERT INTO " + table
                            + " (key_digest, format_version, request_digest, expires, answer_format, answer) VALUES (?, ?, ?, ?, ?, ?)",
                    key,
                    FORMAT_VERSION,
                    request,
                    System.currentTimeMillis() + Limits.KEY_LIFE.toMillis(),
                    answer.format().name(),
                    Base64.getEncoder().encodeToString(bytes.toByteArray()));
        } catch (SQLException e) {
            // No row is to blame, so the calls must not be made again to find one.
            throw new IOException("its Idempotency-Key cannot be recorded: " + Words.cause(e), e);
        }
    }
}
