package io.github.callpipe.internal.server;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.files.FileSources;
import io.github.callpipe.internal.formats.InputFile;
import io.github.callpipe.internal.formats.ReadOptions;
import io.github.callpipe.internal.input.FileBackedSource;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.spool.RowDigest;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A request's body. A large body is stored in a temporary file, so that neither its size nor a slow client ties up
 * memory or a database connection.
 *
 * @param inMemoryBytes the whole body if there is no file
 */
@SuppressWarnings("ArrayRecordComponent") // Instances are never compared.
public record RequestBody(byte[] inMemoryBytes, @Nullable Path file, long size, Supplier<String> digest)
        implements AutoCloseable {
    private static final int MAX_IN_MEMORY_BYTES = 16 << 10;

    /**
     * Reads a request's body.
     *
     * @param suffix the suffix of the temporary file if the body must be stored in one, or null for text that may
     *     stay in memory
     */
    public static RequestBody read(Context context, int most, @Nullable String suffix) throws IOException {
        long announced = context.req().getContentLengthLong();
        if (announced > most) {
            throw tooLarge(most);
        }
        try (InputStream in = context.req().getInputStream()) {
            if (suffix == null && announced >= 0 && announced <= MAX_IN_MEMORY_BYTES) {
                byte[] bytes = in.readNBytes((int) announced);
                return new RequestBody(
                        bytes,
                        null,
                        bytes.length,
                        () -> HexFormat.of().formatHex(RowDigest.sha256().digest(bytes)));
            }
            return store(in, most, Files.createTempFile("callpipe-", requireNonNullElse(suffix, ".body")));
        }
    }

    public static HttpProblem tooLarge(int most) {
        return new HttpProblem(413, "The body is larger than " + (most >> 20) + " MiB. Nothing was run.");
    }

    private static RequestBody store(InputStream in, int most, Path file) throws IOException {
        try (OutputStream out = Files.newOutputStream(file)) {
            MessageDigest digest = RowDigest.sha256();
            long size = 0;
            for (byte[] part = in.readNBytes(1 << 16); part.length > 0; part = in.readNBytes(1 << 16)) {
                size += part.length;
                if (size > most) {
                    throw tooLarge(most);
                }
                digest.update(part);
                out.write(part);
            }
            String hex = HexFormat.of().formatHex(digest.digest());
            return new RequestBody(new byte[0], file, size, () -> hex);
        } catch (IOException | RuntimeException e) {
            Files.delete(file);
            throw e;
        }
    }

    /**
     * Opens the body as input rows.
     *
     * @param name the name of the body in messages
     */
    public FileBackedSource rows(ReadOptions readOptions, String name, NoteListener noteListener) {
        if (file == null) {
            return FileSources.bytes(inMemoryBytes, name, readOptions, noteListener);
        }
        return FileSources.file(
                new InputFile(name, null, size, () -> Files.newInputStream(file)), readOptions, noteListener);
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            Files.deleteIfExists(file);
        }
    }
}
