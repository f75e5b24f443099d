package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.files.FileSources;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.server.RequestBody;
import io.javalin.http.Context;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** Keeps the last few files that were dropped on the page. Each run makes its own copy. */
final class RecentUploads implements Closeable {
    private static final int MAX_UPLOADS = 8;
    private static final int MAX_UPLOAD_BYTES = 1 << 30;

    private final Map<String, Upload> kept = new LinkedHashMap<>(MAX_UPLOADS, 1, true);

    /**
     * Stores the request's body, and returns an unguessable id and the names of the sheets if the file is a workbook.
     */
    Map<String, Object> add(Context context) throws IOException {
        if (context.req().getContentLengthLong() > MAX_UPLOAD_BYTES) {
            throw RequestBody.tooLarge(MAX_UPLOAD_BYTES);
        }
        Upload upload = Upload.temporary(
                requireNonNullElse(context.queryParam("name"), "input.csv").replaceFirst("(?s).*[/\\\\]", ""));
        try (InputStream in = context.req().getInputStream()) {
            if (IOUtils.copyLarge(in, upload.output(), 0, MAX_UPLOAD_BYTES + 1L) > MAX_UPLOAD_BYTES) {
                throw RequestBody.tooLarge(MAX_UPLOAD_BYTES);
            }
            return Map.of("sheets", FileSources.sheets(upload.file()), "id", keep(upload));
        } catch (IOException | RuntimeException e) {
            upload.close();
            throw e;
        }
    }

    private synchronized String keep(Upload upload) throws IOException {
        if (kept.size() == MAX_UPLOADS) {
            requireNonNull(kept.remove(kept.keySet().iterator().next())).close();
        }
        String id = UUID.randomUUID().toString();
        kept.put(id, upload);
        return id;
    }

    /** Returns the upload that a request names, or null if it names none. */
    synchronized @Nullable Upload namedBy(JsonObjectView jsonObjectView) {
        String id = jsonObjectView.text("file");
        if (id != null && !kept.containsKey(id)) {
            throw new HttpProblem(404, "The server no longer has that file. Choose it again.");
        }
        return kept.get(id);
    }

    @Override
    public synchronized void close() {
        kept.values().forEach(IOUtils::closeQuietly);
    }
}
