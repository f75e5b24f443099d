package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.connection.JobConnection;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.Packing;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Spool;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Base64;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Table {@code callpipe_checkpoint_part}. A part is what one transaction of a parallel run gave, and is stored in that
 * transaction. It is kept until the checkpoint has passed its rows.
 *
 * <p>Each connection also has a row of its own here, which each of its transactions changes. The next run deletes those
 * first: so it waits for a commit that is still under way, and no later one can succeed.
 */
record PartTable(String table, String name) {
    static final String NAME = "callpipe_checkpoint_part";

    private static final String CONNECTION = "connection ";

    /** Once in Base64, well below the smallest packet limit that servers come with. */
    private static final int PIECE_BYTES = 256 << 10;

    /** @param lastRow the last of the input rows that it is about */
    record Part(String id, int pieces, long lastRow) {}

    /** Makes the table if it is missing. */
    static PartTable open(JobConnection connection, String name) throws SQLException {
        return new PartTable(OwnTable.ensure(connection, NAME, "parts.sql", Setting.PARALLEL), name);
    }

    void admit(Link link, String run, int connection) throws SQLException {
        insert(link, CONNECTION + run, connection, "0");
    }

    /** @throws IOException if a later run has taken over */
    void sign(Link link, String run, int connection, long turn) throws SQLException, IOException {
        if (link.update(
                        "UPDATE " + table + " SET content = ? WHERE name = ? AND part = ? AND piece = ?",
                        Long.toString(turn),
                        name,
                        CONNECTION + run,
                        connection)
                != 1) {
            throw new IOException("another run has taken over checkpoint " + name);
        }
    }

    /**
     * The turn of the connection's last transaction, once a commit that is still under way has ended.
     *
     * @throws IOException if a later run has taken over
     */
    long lastTurn(Link link, String run, int connection) throws SQLException, IOException {
        String where = " WHERE name = ? AND part = ? AND piece = ?";
        link.update("UPDATE " + table + " SET piece = piece" + where, name, CONNECTION + run, connection);
        String turn = link.text("SELECT content FROM " + table + where, name, CONNECTION + run, connection);
        if (turn == null) {
            throw new IOException("another run has taken over checkpoint " + name);
        }
        return Long.parseLong(turn);
    }

    void shutOutEarlierRuns(Link link) throws SQLException {
        link.update("DELETE FROM " + table + " WHERE name = ? AND part LIKE '" + CONNECTION + "%'", name);
    }

    /** @return how many pieces it took */
    int store(Link link, String id, Iterable<@Nullable Object[]> rows) throws SQLException, IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        int pieces = 0;
        for (Iterator<@Nullable Object[]> next = rows.iterator(); next.hasNext(); ) {
            Packing.write(out, next.next());
            if (bytes.size() > PIECE_BYTES || !next.hasNext()) {
                insert(link, id, pieces++, Base64.getEncoder().encodeToString(bytes.toByteArray()));
                bytes.reset();
            }
        }
        return pieces;
    }

    private void insert(Link link, String id, int piece, String content) throws SQLException {
        link.update(
                "INSERT INTO " + table + " (name, part, piece, format_version, content) VALUES (?, ?, ?, "
                        + OwnTable.SECOND_VERSION + ", ?)",
                name,
                id,
                piece,
                content);
    }

    /** The number of pieces of each part, by its id. */
    Map<String, Integer> list(Link link) throws SQLException {
        Map<String, Integer> parts = new TreeMap<>();
        link.query(
                "SELECT part, COUNT(*) FROM " + table + " WHERE name = ? GROUP BY part",
                row -> parts.put(row.getString(1), row.getInt(2)),
                name);
        return parts;
    }

    void load(Link link, String id, int pieces, Spool rows) throws SQLException {
        for (int piece = 0; piece < pieces; piece++) {
            ByteBuffer bytes = ByteBuffer.wrap(Base64.getDecoder()
                    .decode(requireNonNull(link.text(
                            "SELECT content FROM " + table + " WHERE name = ? AND part = ? AND piece = ?",
                            name,
                            id,
                            piece))));
            while (bytes.hasRemaining()) {
                rows.add(Packing.read(bytes));
            }
        }
    }

    /** By whole keys, so that no range is locked against the parts that others are adding. */
    void delete(Link link, List<Part> parts) throws SQLException {
        try (PreparedStatement delete = link.connection()
                .prepareStatement("DELETE FROM " + table + " WHERE name = ? AND part = ? AND piece = ?")) {
            for (Part part : parts) {
                for (int piece = 0; piece < part.pieces(); piece++) {
                    delete.setString(1, name);
                    delete.setString(2, part.id());
                    delete.setInt(3, piece);
                    delete.addBatch();
                }
            }
            if (!parts.isEmpty()) {
                link.send(delete::executeBatch);
            }
        }
    }

    void deleteAll(Link link) throws SQLException {
        link.update("DELETE FROM " + table + " WHERE name = ?", name);
    }
}
