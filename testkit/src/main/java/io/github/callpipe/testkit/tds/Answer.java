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

    private final boolean answersProcedureCall;
    private final StandIn.IoAction nextMessage;
    private final Map<Integer, @Nullable Object> outValues = new HashMap<>();
    private ByteArrayOutputStream out = new ByteArrayOutputStream();

    private boolean cancelled;

    /**
     * Creates an empty response.
     *
     * @param nextMessage waits for the driver's next message
     */
    Answer(boolean answersProcedureCall, StandIn.IoAction nextMessage) {
        this.nextMessage = nextMessage;
        this.answersProcedureCall = answersProcedureCall;
    }

    public void rows(List<String> columns, List<? extends List<?>> rows) {
        Object[] samples = new Object[columns.size()];
        out.write(0x81);
        writeLittleEndian(columns.size(), 2);
        for (int i = 0; i < samples.length; i++) {
            int column = i;
            samples[i] = rows.stream()
                    .map(row -> (Object) row.get(column))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse("");
            writeTypeInfo(samples[i]);
            writeText(columns.get(i), 1);
        }
        for (List<?> row : rows) {
            out.write(0xD1);
            for (int i = 0; i < samples.length; i++) {
                writeValue(row.get(i), samples[i]);
            }
        }
        writeDone(COUNT, SELECT, rows.size());
    }

    public void changed(long rows) {
        writeDone(COUNT, UPDATE, rows);
    }

    public void error(int number, String message) {
        writeMessage(0xAA, number, 16, message);
        writeDone(ERROR, 0, 0);
    }

    public void print(String message) {
        writeMessage(0xAB, 0, 0, message);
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
        writeDone(ERROR, 0, 0);
    }

    public void began(long transaction) {
        writeEnvironmentChange(8, () -> {
            out.write(Long.BYTES);
            writeLittleEndian(transaction, Long.BYTES);
            out.write(0);
        });
    }

    public void ended(long transaction, boolean committed) {
        writeEnvironmentChange(committed ? 9 : 10, () -> {
            out.write(0);
            out.write(Long.BYTES);
            writeLittleEndian(transaction, Long.BYTES);
        });
    }

    /** Sets the value of an OUTPUT argument. An OUTPUT argument that is not set is returned as it was sent. */
    public void set(int argument, @Nullable Object value) {
        outValues.put(argument, value);
    }

    void loggedIn(String database) {
        writeEnvironmentChange(1, () -> {
            writeText(database, 1);
            writeText("", 1);
        });
        writeEnvironmentChange(7, () -> {
            out.write(COLLATION.length);
            out.writeBytes(COLLATION);
            out.write(0);
        });
        writeTokenWithLength(0xAD, () -> {
            // These bytes are the SQL language and version 7.4 of the protocol.
            out.writeBytes(new byte[] {1, 0x74, 0, 0, 4});
            writeText("Stand-in", 1);
            out.writeBytes(new byte[] {16, 0, 0, 0});
        });
    }

    /**
     * Completes the response, and returns its bytes.
     *
     * @param own the number of arguments that precede the statement's own arguments
     */
    byte[] finish(List<Request.Argument> arguments, int own) {
        if (answersProcedureCall && !cancelled) {
            out.write(0x79);
            writeLittleEndian(0, 4);
            for (int i = 0; i < arguments.size(); i++) {
                if (arguments.get(i).isOutput()) {
                    writeOutputValue(
                            i, outValues.getOrDefault(i - own, arguments.get(i).value()));
                }
            }
        }
        out.write(answersProcedureCall ? 0xFE : 0xFD);
        out.writeBytes(new byte[12]);
        return out.toByteArray();
    }

    /** Returns the separate message that acknowledges a cancel, or no bytes if there was no cancel. */
    byte[] cancelAcknowledgement() {
        return cancelled ? Arrays.copyOf(new byte[] {(byte) 0xFD, ATTENTION}, 13) : new byte[0];
    }

    private void writeOutputValue(int place, @Nullable Object value) {
        out.write(0xAC);
        writeLittleEndian(place, 2);
        writeText("", 1);
        out.write(1);
        writeTypeInfo(value == null ? 0 : value);
        writeValue(value, value == null ? 0 : value);
    }

    private void writeTypeInfo(Object sample) {
        writeLittleEndian(0, 4);
        writeLittleEndian(1, 2);
        if (sample instanceof BigDecimal decimal) {
            out.writeBytes(new byte[] {0x6A, 17, 38, (byte) decimal.scale()});
        } else if (sample instanceof Number) {
            out.writeBytes(new byte[] {0x26, (byte) width(sample)});
        } else if (sample instanceof Xml) {
            out.writeBytes(new byte[] {(byte) 0xF1, 0});
        } else {
            out.write(0xE7);
            writeLittleEndian(8000, 2);
            out.writeBytes(COLLATION);
        }
    }

    private static int width(Object sample) {
        return sample instanceof Long ? Long.BYTES : Integer.BYTES;
    }

    private void writeValue(@Nullable Object value, Object sample) {
        if (value == null) {
            writeLittleEndian(sample instanceof Number ? 0 : -1, sample instanceof Number ? 1 : 2);
        } else if (value instanceof BigDecimal decimal) {
            out.writeBytes(new byte[] {17, (byte) (decimal.signum() < 0 ? 0 : 1)});
            out.writeBytes(
                    Arrays.copyOf(Request.reversed(decimal.unscaledValue().abs().toByteArray(), 0), 16));
        } else if (value instanceof Number whole) {
            out.write(width(sample));
            writeLittleEndian(whole.longValue(), width(sample));
        } else if (value instanceof Xml xml) {
            byte[] bytes = xml.text().getBytes(StandardCharsets.UTF_16LE);
            // XML is sent as its total length, a single chunk, and an empty chunk as the terminator.
            writeLittleEndian(bytes.length, 8);
            writeLittleEndian(bytes.length, 4);
            out.writeBytes(bytes);
            writeLittleEndian(0, 4);
        } else {
            byte[] bytes = value.toString().getBytes(StandardCharsets.UTF_16LE);
            writeLittleEndian(bytes.length, 2);
            out.writeBytes(bytes);
        }
    }

    private void writeMessage(int token, int number, int severity, String message) {
        writeTokenWithLength(token, () -> {
            writeLittleEndian(number, 4);
            out.writeBytes(new byte[] {1, (byte) severity});
            writeText(message, 2);
            writeText("", 1);
            writeText("", 1);
            writeLittleEndian(1, 4);
        });
    }

    private void writeEnvironmentChange(int type, Runnable values) {
        writeTokenWithLength(0xE3, () -> {
            out.write(type);
            values.run();
        });
    }

    private void writeTokenWithLength(int token, Runnable content) {
        ByteArrayOutputStream whole = out;
        out = new ByteArrayOutputStream();
        content.run();
        byte[] bytes = out.toByteArray();
        out = whole;
        out.write(token);
        writeLittleEndian(bytes.length, 2);
        out.writeBytes(bytes);
    }

    private void writeDone(int status, int statement, long rows) {
        out.write(answersProcedureCall ? 0xFF : 0xFD);
        writeLittleEndian(status | MORE, 2);
        writeLittleEndian(statement, 2);
        writeLittleEndian(rows, Long.BYTES);
    }

    private void writeText(String text, int lengthBytes) {
        writeLittleEndian(text.length(), lengthBytes);
        out.writeBytes(text.getBytes(StandardCharsets.UTF_16LE));
    }

    private void writeLittleEndian(long value, int bytes) {
        for (int i = 0; i < bytes; i++) {
            out.write((int) (value >> (8 * i)));
        }
    }
}
