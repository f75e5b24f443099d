package io.github.callpipe.testkit.tds;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Builds the TDS tokens of one response, in the order in which they are added. A value is an integer, a decimal, text
 * or XML.
 */
public final class Answer {
    public record Xml(String text) {}

    /** These bytes encode the collation Latin1_General_CI_AS. */
    static final byte[] COLLATION = {0x09, 0x04, (byte) 0xD0, 0x00, 0x34};

    // These are the status bits of a DONE token.
    private static final int MORE = 1;
    private static final int ERROR = 2;
    private static final int COUNT = 16;
    private static final int ATTENTION = 32;

    // These are the kinds of statement that a DONE token can name.
    private static final int SELECT = 0xC1;
    private static final int UPDATE = 0xC5;

    private final boolean isOfProcedure;
    private final StandIn.Work nextMessage;
    private final Map<Integer, @Nullable Object> outValues = new HashMap<>();
    private ByteArrayOutputStream out = new ByteArrayOutputStream();

    private boolean cancelled;

    /**
     * Creates an empty response.
     *
     * @param nextMessage waits for the driver's next message
     */
    Answer(boolean isOfProcedure, StandIn.Work nextMessage) {
        this.nextMessage = nextMessage;
        this.isOfProcedure = isOfProcedure;
    }

    public void rows(List<String> columns, List<? extends List<?>> rows) {
        Object[] samples = new Object[columns.size()];
        out.write(0x81);
        number(columns.size(), 2);
        for (int i = 0; i < samples.length; i++) {
            int column = i;
            samples[i] = rows.stream()
                    .map(row -> (Object) row.get(column))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse("");
            type(samples[i]);
            text(columns.get(i), 1);
        }
        for (List<?> row : rows) {
            out.write(0xD1);
            for (int i = 0; i < samples.length; i++) {
                value(row.get(i), samples[i]);
            }
        }
        done(COUNT, SELECT, rows.size());
    }

    public void changed(long rows) {
        done(COUNT, UPDATE, rows);
    }

    public void error(int number, String message) {
        message(0xAA, number, 16, message);
        done(ERROR, 0, 0);
    }

    public void print(String message) {
        message(0xAB, 0, 0, message);
    }

    /**
     * Sends nothing until the driver cancels. A cancel is the only message that the driver can send in the meantime.
     */
    public void awaitCancel() {
        try {
            nextMessage.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        cancelled = true;
        done(ERROR, 0, 0);
    }

    public void began(long transaction) {
        change(8, () -> {
            out.write(Long.BYTES);
            number(transaction, Long.BYTES);
            out.write(0);
        });
    }

    public void ended(long transaction, boolean committed) {
        change(committed ? 9 : 10, () -> {
            out.write(0);
            out.write(Long.BYTES);
            number(transaction, Long.BYTES);
        });
    }

    /** Sets the value of an OUTPUT argument. An OUTPUT argument that is not set is returned as it was sent. */
    public void set(int argument, @Nullable Object value) {
        outValues.put(argument, value);
    }

    void loggedIn(String database) {
        change(1, () -> {
            text(database, 1);
            text("", 1);
        });
        change(7, () -> {
            out.write(COLLATION.length);
            out.writeBytes(COLLATION);
            out.write(0);
        });
        sized(0xAD, () -> {
            // These bytes are the SQL language and version 7.4 of the protocol.
            out.writeBytes(new byte[] {1, 0x74, 0, 0, 4});
            text("Stand-in", 1);
            out.writeBytes(new byte[] {16, 0, 0, 0});
        });
    }

    /**
     * Completes the response, and returns its bytes.
     *
     * @param own the number of arguments that precede the statement's own arguments
     */
    byte[] end(List<Request.Argument> arguments, int own) {
        if (isOfProcedure && !cancelled) {
            out.write(0x79);
            number(0, 4);
            for (int i = 0; i < arguments.size(); i++) {
                if (arguments.get(i).isOutput()) {
                    returned(i, outValues.getOrDefault(i - own, arguments.get(i).value()));
                }
            }
        }
        out.write(isOfProcedure ? 0xFE : 0xFD);
        out.writeBytes(new byte[12]);
        return out.toByteArray();
    }

    /** Returns the separate message that acknowledges a cancel, or no bytes if there was no cancel. */
    byte[] confirmation() {
        return cancelled ? Arrays.copyOf(new byte[] {(byte) 0xFD, ATTENTION}, 13) : new byte[0];
    }

    private void returned(int place, @Nullable Object value) {
        out.write(0xAC);
        number(place, 2);
        text("", 1);
        out.write(1);
        type(value == null ? 0 : value);
        value(value, value == null ? 0 : value);
    }

    private void type(Object sample) {
        number(0, 4);
        number(1, 2);
        if (sample instanceof BigDecimal decimal) {
            out.writeBytes(new byte[] {0x6A, 17, 38, (byte) decimal.scale()});
        } else if (sample instanceof Number) {
            out.writeBytes(new byte[] {0x26, (byte) width(sample)});
        } else if (sample instanceof Xml) {
            out.writeBytes(new byte[] {(byte) 0xF1, 0});
        } else {
            out.write(0xE7);
            number(8000, 2);
            out.writeBytes(COLLATION);
        }
    }

    private static int width(Object sample) {
        return sample instanceof Long ? Long.BYTES : Integer.BYTES;
    }

    private void value(@Nullable Object value, Object sample) {
        if (value == null) {
            number(sample instanceof Number ? 0 : -1, sample instanceof Number ? 1 : 2);
        } else if (value instanceof BigDecimal decimal) {
            out.writeBytes(new byte[] {17, (byte) (decimal.signum() < 0 ? 0 : 1)});
            out.writeBytes(
                    Arrays.copyOf(Request.reversed(decimal.unscaledValue().abs().toByteArray(), 0), 16));
        } else if (value instanceof Number whole) {
            out.write(width(sample));
            number(whole.longValue(), width(sample));
        } else if (value instanceof Xml xml) {
            byte[] bytes = xml.text().getBytes(StandardCharsets.UTF_16LE);
            // XML is sent as its total length, a single chunk, and an empty chunk as the terminator.
            number(bytes.length, 8);
            number(bytes.length, 4);
            out.writeBytes(bytes);
            number(0, 4);
        } else {
            byte[] bytes = value.toString().getBytes(StandardCharsets.UTF_16LE);
            number(bytes.length, 2);
            out.writeBytes(bytes);
        }
    }

    private void message(int token, int number, int severity, String message) {
        sized(token, () -> {
            number(number, 4);
            out.writeBytes(new byte[] {1, (byte) severity});
            text(message, 2);
            text("", 1);
            text("", 1);
            number(1, 4);
        });
    }

    private void change(int type, Runnable values) {
        sized(0xE3, () -> {
            out.write(type);
            values.run();
        });
    }

    private void sized(int token, Runnable content) {
        ByteArrayOutputStream whole = out;
        out = new ByteArrayOutputStream();
        content.run();
        byte[] bytes = out.toByteArray();
        out = whole;
        out.write(token);
        number(bytes.length, 2);
        out.writeBytes(bytes);
    }

    private void done(int status, int statement, long rows) {
        out.write(isOfProcedure ? 0xFF : 0xFD);
        number(status | MORE, 2);
        number(statement, 2);
        number(rows, Long.BYTES);
    }

    private void text(String text, int lengthBytes) {
        number(text.length(), lengthBytes);
        out.writeBytes(text.getBytes(StandardCharsets.UTF_16LE));
    }

    private void number(long value, int bytes) {
        for (int i = 0; i < bytes; i++) {
            out.write((int) (value >> (8 * i)));
        }
    }
}
