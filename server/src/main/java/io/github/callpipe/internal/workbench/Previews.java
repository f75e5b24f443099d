package io.github.callpipe.internal.workbench;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Builds the previews that the page shows of a file before it is run. */
final class Previews {
    /** The preview is limited because the page requests it at every change to the form. A run checks all rows. */
    private static final int ROWS_CONVERTED = 100_000;

    /** A rejects file records the locale in which its numbers were read, where that matters. */
    private static final Pattern LOCALE = Pattern.compile("\"locale\\(([\\w-]+)\\)\"");

    private Previews() {}

    /** Returns the file's fields, its first rows and any locale that it records. The whole file is read. */
    static Map<String, Object> ofFile(Work work) {
        Upload upload = upload(work);
        List<String> notes = new ArrayList<>();
        ShownRows shown = new ShownRows(ReadThrough.SHOWN);
        try (Source source = upload.rows(work.plan().settings(), note -> notes.add(note.in(work.wording())))) {
            int types = Field.names(source.fields()).indexOf("error_types");
            String locale = "";
            long count = 0;
            for (InputRow row = source.next(); row != null; row = source.next()) {
                shown.add(source.fields(), row.values());
                Matcher named = LOCALE.matcher(types < 0 ? "" : String.valueOf(row.values()[types]));
                locale = named.find() ? named.group(1) : locale;
                count++;
            }
            return Map.of("table", shown.asJson(source.fields(), count), "notes", notes, "locale", locale);
        } catch (IOException | UncheckedIOException e) {
            throw upload.unreadable(e);
        }
    }

    /** Returns the arguments of the file's first calls, and anything that a run would ask the user about. */
    static Map<String, @Nullable Object> ofCalls(Work work, RunStore store) throws IOException {
        upload(work);
        ReadThrough read = ReadThrough.of(work, rows -> rows < ROWS_CONVERTED);
        Repeats repeats = Repeats.of(read.calls(), store.of(work.routine()));
        Map<String, @Nullable Object> preview = new HashMap<>();
        preview.put("table", read.firstCalls());
        preview.put("trouble", read.trouble());
        if (!repeats.runs().isEmpty()) {
            preview.put(
                    "earlier",
                    Map.of(
                            "text",
                            repeats.text(true),
                            "run",
                            repeats.runs().get(0).folder().id()));
        }
        return preview;
    }

    private static Upload upload(Work work) {
        Upload upload = work.upload();
        if (upload == null) {
            throw new HttpProblem(400, "The body must name a file.");
        }
        return upload;
    }
}
