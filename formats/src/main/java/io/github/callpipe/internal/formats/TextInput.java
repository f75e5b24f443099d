package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.Setting;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackReader;
import java.io.Reader;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleSupplier;
import java.util.function.Predicate;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the text of a file or pipe with strict decoding. Its beginning, the head, can be inspected before it is read.
 */
public final class TextInput extends Reader {
    static final int MAX_RECORD_CHARS = 64 << 20;

    private static final int HEAD_CHARS = 64 << 10;
    private static final int BUFFER = 8 << 10;

    /** When a pipe sends nothing for this long, the text received so far is used as the head. */
    private static final long QUIET_MILLIS = 50;

    /** At most this much is read ahead to find the end of a header. It is enough for 20,000 long column names. */
    static final int MAX_HEAD_CHARS = 16 << 20;

    private static final int LINES_IN_HEAD = 4;
    private static final int MAX_BOM_BYTES = 4;

    /** DOS uses this character as an end-of-file marker. */
    private static final char CTRL_Z = '\u001a';

    /** This is null for a pipe, which cannot be read again. */
    private final @Nullable TextReopener reopener;

    private final DoubleSupplier fractionRead;
    private final Charset encoding;
    private final boolean hasByteOrderMark;
    private final PushbackReader decoded;
    private final boolean inMemory;
    private String head = "";
    private int headRead;
    private long linesDecoded;
    private boolean ended;

    private interface TextReopener {
        TextInput open() throws IOException;
    }

    /**
     * Opens the text and reads its head.
     *
     * @param given the encoding, unless a byte order mark indicates another
     */
    private TextInput(@Nullable TextReopener reopener, InputFile.OpenedContent openedContent, Charset given)
            throws IOException {
        this.reopener = reopener;
        this.inMemory = openedContent.bytes() instanceof ByteArrayInputStream && reopener != null;
        this.fractionRead = openedContent.fractionRead();
        InputStream bytes = inMemory ? openedContent.bytes() : new BufferedInputStream(openedContent.bytes());
        ByteOrderMark mark = readByteOrderMark(bytes);
        this.hasByteOrderMark = mark != null;
        this.encoding = mark == null ? given : Charset.forName(mark.getCharsetName());
        this.decoded = new PushbackReader(new InputStreamReader(bytes, encoding.newDecoder()));
        readHead(text -> text.length() < HEAD_CHARS);
        if (head.lines().limit(1).anyMatch(line -> line.indexOf(0) >= 0)) {
            throw notText();
        }
    }

    /**
     * Consumes the byte order mark, if there is one. BOMInputStream is used only to peek, because it would wait for a
     * pipe to send more before returning the bytes that it has examined.
     */
    private static @Nullable ByteOrderMark readByteOrderMark(InputStream bytes) throws IOException {
        bytes.mark(MAX_BOM_BYTES);
        ByteOrderMark mark = BOMInputStream.builder()
                .setInputStream(bytes)
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        ByteOrderMark.UTF_32LE,
                        ByteOrderMark.UTF_32BE)
                .get()
                .getBOM();
        bytes.reset();
        bytes.skipNBytes(mark == null ? 0 : mark.length());
        return mark;
    }

    public static TextInput of(InputFile file, Charset encoding) throws IOException {
        InputFile.OpenedContent openedContent = file.open();
        try {
            return new TextInput(file.isRegular() ? () -> of(file, encoding) : null, openedContent, encoding);
        } catch (IOException e) {
            openedContent.bytes().close();
            throw e;
        }
    }

    /** Reads an output file from its start, through a channel that is left open. */
    static TextInput of(Path path, FileChannel open, Charset encoding) throws IOException {
        InputStream bytes = InputFile.unpacked(
                path.toString(), CloseShieldInputStream.wrap(Channels.newInputStream(open.position(0))));
        return new TextInput(() -> of(path, open, encoding), new InputFile.OpenedContent(bytes, () -> -1), encoding);
    }

    public static TextInput of(InputStream pipe, Charset encoding) throws IOException {
        return new TextInput(null, new InputFile.OpenedContent(pipe, () -> -1), encoding);
    }

    public static TextInput of(byte[] bytes, Charset encoding) throws IOException {
        return new TextInput(
                () -> of(bytes, encoding),
                new InputFile.OpenedContent(new ByteArrayInputStream(bytes), () -> 1),
                encoding);
    }

    /**
     * Extends the head until it has a header and some rows. This is needed when lines are long, as in a table of many
     * columns.
     */
    void lengthenHead() throws IOException {
        long firstLines = head.lines()
                .filter(line -> !line.isEmpty())
                .limit(LINES_IN_HEAD + 1L)
                .count();
        if (head.length() >= HEAD_CHARS && firstLines <= LINES_IN_HEAD) {
            readHead(text -> text.length() < (linesDecoded == 0 ? MAX_HEAD_CHARS : MAX_HEAD_CHARS / 8));
        }
    }

    private void readHead(Predicate<StringBuilder> wantsMore) throws IOException {
        StringBuilder text = new StringBuilder(head);
        char[] buffer = new char[inMemory ? 512 : BUFFER];
        while (!ended && wantsMore.test(text) && !(isPipe() && hasLine(text) && isQuiet())) {
            int count = decode(buffer, 0, buffer.length);
            text.append(buffer, 0, Math.max(0, count));
        }
        head = text.toString();
    }

    private static boolean hasLine(StringBuilder text) {
        return text.chars().dropWhile(Character::isWhitespace).anyMatch(c -> c == '\n' || c == '\r');
    }

    private boolean isQuiet() throws IOException {
        if (!decoded.ready()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(QUIET_MILLIS));
        }
        return !decoded.ready();
    }

    private int decode(char[] buffer, int offset, int length) throws IOException {
        try {
            int count = ended ? -1 : decoded.read(buffer, offset, length);
            ended = count < 0;
            if (count > 0 && buffer[offset + count - 1] == CTRL_Z && isAtEnd()) {
                return count == 1 ? -1 : count - 1;
            }
            for (int i = offset; i < offset + count; i++) {
                linesDecoded += buffer[i] == '\n' ? 1 : 0;
            }
            return count;
        } catch (CharacterCodingException e) {
            throw notText();
        }
    }

    private boolean isAtEnd() throws IOException {
        int next = decoded.read();
        ended = next < 0;
        if (!ended) {
            decoded.unread(next);
        }
        return ended;
    }

    private IOException notText() {
        return hasByteOrderMark
                ? new IOException(
                        "it begins with the byte order mark of " + encoding + ", but holds bytes that are no such text")
                : new BadFileException(
                        "it holds bytes that are not " + encoding + " text", Setting.ENCODING.set("name its encoding"));
    }

    /** Returns roughly the first 64 KiB of the text, which may end in the middle of a line. */
    String head() {
        return head;
    }

    /** Returns whether the head contains the whole text. */
    boolean isAllInHead() {
        return ended;
    }

    boolean isPipe() {
        return reopener == null;
    }

    /** Returns whether the text is worth reading on a separate thread. */
    boolean readsAhead() {
        return !inMemory;
    }

    /** Opens the file a second time, from its start. */
    TextInput reopen() throws IOException {
        return requireNonNull(reopener).open();
    }

    /**
     * Estimates the fraction of the input that precedes a line. The bytes read would overstate it, because far more has
     * been read ahead, which in a small file is everything.
     */
    double progress(long line) {
        double read = fractionRead.getAsDouble();
        return read < 0 || linesDecoded <= 1 ? read : read * Math.min(1, (double) line / linesDecoded);
    }

    @Override
    public int read(char[] buffer, int offset, int length) throws IOException {
        if (headRead == head.length()) {
            return decode(buffer, offset, length);
        }
        int count = Math.min(length, head.length() - headRead);
        head.getChars(headRead, headRead + count, buffer, offset);
        headRead += count;
        return count;
    }

    /** A pipe is not closed, because closing would block until the thread that is reading it returns. */
    @Override
    public void close() throws IOException {
        if (!isPipe()) {
            decoded.close();
        }
    }
}
