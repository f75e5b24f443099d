package io.github.callpipe.internal.formats.xlsx;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The workbook's table of strings, to which cells refer by index. All but the first strings are kept in a temporary
 * file, since there may be millions.
 */
final class SharedStrings implements Closeable {
    private static final int CHARACTERS_IN_MEMORY = 1 << 20;

    /** This is roughly the memory that a string needs in addition to its characters. */
    private static final int OVERHEAD = 32;

    private final List<String> inMemory = new ArrayList<>();
    private @Nullable FileChannel file;
    private CharBuffer spilled = CharBuffer.allocate(0);

    /**
     * This array has the offset at which each spilled string begins, followed by the offset at which the last one ends.
     */
    private int[] starts = {0};

    private int count;

    void read(XlsxPartReader xml) throws IOException {
        boolean more = xml.enter("si");
        for (long held = 0; more && held < CHARACTERS_IN_MEMORY; more = xml.enter("si")) {
            inMemory.add(xml.readRichString());
            held += OVERHEAD + inMemory.get(inMemory.size() - 1).length();
        }
        if (more) {
            readRest(xml);
        }
    }

    /** Spills the remaining strings as raw chars, because a charset encoder would replace an unpaired surrogate. */
    private void readRest(XlsxPartReader xml) throws IOException {
        FileChannel channel = FileChannel.open(
                Files.createTempFile("callpipe-", ".strings"),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        file = channel;
        OutputStream out = new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
        do {
            String text = xml.readRichString();
            ByteBuffer bytes = ByteBuffer.allocate(Character.BYTES * text.length());
            bytes.asCharBuffer().put(text);
            out.write(bytes.array());
            starts = count + 1 < starts.length ? starts : Arrays.copyOf(starts, count + count / 2 + 2);
            starts[count + 1] = starts[count] + text.length();
            count++;
        } while (xml.enter("si"));
        out.flush();
        spilled = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size()).asCharBuffer();
    }

    String get(int index) throws IOException {
        if (index < 0 || index >= inMemory.size() + count) {
            throw XlsxPartReader.damaged("shared string " + index + " is missing");
        }
        int inRest = index - inMemory.size();
        return inRest < 0
                ? inMemory.get(index)
                : spilled.subSequence(starts[inRest], starts[inRest + 1]).toString();
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            file.close();
        }
    }
}
