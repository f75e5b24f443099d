package io.github.callpipe.internal.dialect.postgresql.socket;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Removes the parameter TimeZone from the startup message, and forwards everything else. The message consists of its
 * length, a protocol version whose first half is 3, and then names and values that each end in a zero byte. The driver
 * writes the message in one piece.
 */
final class PgStartupTimeZoneFilter extends FilterOutputStream {
    private static final int HEADER_BYTES = 8;
    private static final short PROTOCOL_MAJOR_VERSION = 3;

    /** Matches from the first parameter's name to the end of the value of TimeZone. */
    private static final Pattern UP_TO_TIME_ZONE = Pattern.compile("((?:[^\0]++\0[^\0]*+\0)*?)TimeZone\0[^\0]*+\0");

    private boolean awaitsStartup = true;

    PgStartupTimeZoneFilter(OutputStream out) {
        super(out);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        // A request for encryption may come first, and is exactly as long as a header.
        if (awaitsStartup && length > HEADER_BYTES) {
            awaitsStartup = false;
            ByteBuffer message = ByteBuffer.wrap(bytes, offset, length).slice();
            if (message.getInt(0) == length && message.getShort(Integer.BYTES) == PROTOCOL_MAJOR_VERSION) {
                out.write(withoutZone(message));
                return;
            }
        }
        out.write(bytes, offset, length);
    }

    private static byte[] withoutZone(ByteBuffer message) {
        String parameters = StandardCharsets.ISO_8859_1
                .decode(message.position(HEADER_BYTES))
                .toString();
        Matcher zone = UP_TO_TIME_ZONE.matcher(parameters);
        byte[] rest = (zone.lookingAt() ? zone.group(1) + parameters.substring(zone.end()) : parameters)
                .getBytes(StandardCharsets.ISO_8859_1);
        return ByteBuffer.allocate(HEADER_BYTES + rest.length)
                .putInt(HEADER_BYTES + rest.length)
                .putInt(message.getInt(Integer.BYTES))
                .put(rest)
                .array();
    }
}
