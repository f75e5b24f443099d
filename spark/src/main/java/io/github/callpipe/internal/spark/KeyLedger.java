package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.Resources;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.run.Digest;
import io.github.callpipe.internal.run.Ledger;
import io.github.callpipe.internal.run.OwnTable;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import java.io.IOException;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Table {@code callpipe_ledger}: the keys of the rows that a run has committed. Its primary key stops a second attempt. */
final class KeyLedger implements Ledger {
    private static final int FORMAT_VERSION = 1;

    /** Below the shortest list that a database allows after IN. */
    private static final int ASKED = 1000;

    private final Link link;
    private final String table;
    private final String run;
    private final int column;

    KeyLedger(Session session, String run, int column) throws SQLException {
        this.link = session.link();
        this.table = OwnTable.ensure(
                session, "callpipe_ledger", Resources.text(KeyLedger.class, "ledger.sql"), "the option run");
        this.run = run;
        this.column = column;
    }

    /** The same for a number, whatever its type is in a later run. */
    private String digest(@Nullable Object[] row) {
        Object key = requireNonNull(row[column], "a row's key is null");
        return Digest.of(
                key instanceof Number number && Numbers.isFinite(number)
                        ? Numbers.decimal(number).stripTrailingZeros().toPlainString()
                        : ValueText.of(key));
    }

    /** The rows that are not done yet. */
    List<@Nullable Object[]> open(List<@Nullable Object[]> rows) throws SQLException {
        List<@Nullable Object[]> open = new ArrayList<>();
        for (int from = 0; from < rows.size(); from += ASKED) {
            List<@Nullable Object[]> part = rows.subList(from, Math.min(from + ASKED, rows.size()));
            List<String> digests = part.stream().map(this::digest).toList();
            Set<String> done = new HashSet<>(link.query(
                    "SELECT key_digest FROM " + table + " WHERE run_name = ? AND key_digest IN "
                            + digests.stream().collect(joining("', '", "('", "')")),
                    row -> row.getString(1),
                    run));
            IntStream.range(0, part.size())
                    .filter(i -> !done.contains(digests.get(i)))
                    .mapToObj(part::get)
                    .forEach(open::add);
        }
        return open;
    }

    @Override
    public void record(Stream<Input> rows) throws IOException {
        try (PreparedStatement insert = link.connection()
                .prepareStatement("INSERT INTO " + table + " (run_name, key_digest, format_version) VALUES (?, ?, "
                        + FORMAT_VERSION + ")")) {
            // In one order, so that two attempts wait for each other without a deadlock.
            for (String digest : rows.map(row -> digest(row.values())).sorted().toList()) {
                insert.setString(1, run);
                insert.setString(2, digest);
                insert.addBatch();
            }
            link.send(insert::executeBatch);
        } catch (SQLException e) {
            // No row is to blame, so the calls must not be made again to find one.
            throw new IOException("their keys cannot be recorded: " + Words.cause(e), e);
        }
    }
}
