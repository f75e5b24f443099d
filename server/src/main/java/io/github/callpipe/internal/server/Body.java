package io.github.callpipe.internal.server;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.files.Sources;
import io.github.callpipe.internal.formats.Reading;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.io.Source;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;

/** A request's body, in a temporary file, so that neither its size nor a slow sender holds memory or a connection. */
record Body(Path file, long size, String digest) implements AutoCloseable {
    static Body read(Context context, int most, String suffix) throws IOException {
        HttpProblem tooLarge =
                new HttpProblem(413, "The body is larger than " + (most >> 20) + " MiB. Nothing was run.");
        if (context.req().getContentLengthLong() > most) {
            throw tooLarge;
        }
        Path file = Files.createTempFile("callpipe-", suffix);
        try (InputStream in = context.req().getInputStream();
                OutputStream out = Files.newOutputStream(file)) {
            MessageDigest digest = Digest.sha256();
            long size = 0;
            for (byte[] part = in.readNBytes(1 << 16); part.length > 0; part = in.readNBytes(1 << 16)) {
                size += part.length;
                if (size > most) {
                    throw tooLarge;
                }
                digest.update(part);
                out.write(part);
            }
            return new Body(file, size, HexFormat.of().formatHex(digest.digest()));
        } catch (IOException | RuntimeException e) {
            Files.delete(file);
            throw e;
        }
    }

    /** @param name what a message calls it */
    Source rows(Reading reading, String name, Notes notes) {
        try {
            return Sources.file(file, reading, notes);
        } catch (CallpipeException e) {
            throw Problem.refused(Text.of(e.message()).plain().replace(file.toString(), name), e.remedies());
        }
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(file);
    }
}
