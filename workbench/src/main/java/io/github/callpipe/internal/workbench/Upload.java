package io.github.callpipe.internal.workbench;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.files.FileSources;
import io.github.callpipe.internal.formats.InputFile;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.jobfile.FileInput;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.output.CloseShieldOutputStream;

/**
 * A file that was dropped on the page. It is read through one open handle, so it needs no name on disk. The handle is
 * not a channel, which would close for all readers if one of them were interrupted.
 *
 * @param name the file's name on the user's machine
 */
record Upload(String name, RandomAccessFile content) implements Closeable {
    /** Creates an empty temporary file that is not left behind even if the process is killed. */
    static Upload temporary(String name) throws IOException {
        Path file = Files.createTempFile("callpipe-", ".upload");
        try {
            return new Upload(name, new RandomAccessFile(file.toFile(), "rw"));
        } finally {
            InputFile.unlink(file);
        }
    }

    /** Returns a stream that appends to the content. The stream need not be closed. */
    OutputStream output() throws IOException {
        return CloseShieldOutputStream.wrap(new FileOutputStream(content.getFD()));
    }

    InputStream input() {
        return new InputStream() {
            private long position;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] buffer, int offset, int length) throws IOException {
                synchronized (content) {
                    content.seek(position);
                    int count = content.read(buffer, offset, length);
                    position += Math.max(0, count);
                    return count;
                }
            }

            /** GZIPInputStream looks for another member only if this reports more bytes. */
            @Override
            public int available() throws IOException {
                return (int) Math.min(Integer.MAX_VALUE, content.length() - position);
            }
        };
    }

    InputFile file() {
        try {
            return new InputFile(name, null, content.length(), this::input);
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    FileBackedSource rows(JobSettings settings, NoteListener noteListener) {
        return FileSources.file(file(), FileInput.readOptions(settings, name), noteListener);
    }

    CallpipeException unreadable(Exception cause) {
        return JobErrors.refused("Cannot read " + name + ": ", MessageText.ofException(cause), ".");
    }

    @Override
    public void close() throws IOException {
        content.close();
    }
}
