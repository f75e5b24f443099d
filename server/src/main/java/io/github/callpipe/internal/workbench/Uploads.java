package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.server.Body;
import io.github.callpipe.internal.server.HttpProblem;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;

/** The last few files that were dropped on the page, and those that a run still needs. */
final class Uploads {
    private static final int MOST = 8;
    private static final int MOST_BYTES = 1 << 30;

    private final Map<String, Upload> kept = new LinkedHashMap<>(MOST, 1, true);
    private final Predicate<Upload> isNeeded;

    Uploads(Predicate<Upload> isNeeded) {
        this.isNeeded = isNeeded;
    }

    /** @return an id that cannot be guessed */
    String add(Context context) throws IOException {
        String name =
                requireNonNullElse(context.queryParam("name"), "input.csv").replaceFirst("(?s).*[/\\\\]", "");
        Upload upload = new Upload(
                name,
                Body.read(
                        context,
                        MOST_BYTES,
                        Format.isZipped(name) ? ".gz" : Format.isZipArchive(name) ? ".zip" : ".upload"));
        String id = UUID.randomUUID().toString();
        List<Map.Entry<String, Upload>> all;
        synchronized (this) {
            kept.put(id, upload);
            all = List.copyOf(kept.entrySet());
        }
        for (Map.Entry<String, Upload> old : all.subList(0, Math.max(0, all.size() - MOST))) {
            if (!isNeeded.test(old.getValue())) {
                remove(old.getKey());
            }
        }
        return id;
    }

    synchronized Upload get(String id) {
        Upload upload = kept.get(id);
        if (upload == null) {
            throw new HttpProblem(404, "The server no longer has that file. Choose it again.");
        }
        return upload;
    }

    private synchronized void remove(String id) {
        Upload upload = kept.remove(id);
        if (upload != null) {
            TemporaryFiles.remove(upload.body()::close);
        }
    }

    synchronized void close() {
        List.copyOf(kept.keySet()).forEach(this::remove);
    }
}
