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
    private static final int MAX_PREVIEW_ROWS = 100_000;

    /** A rejects file records the locale in which its numbers were read, where that matters. */
    private static final Pattern LOCALE = Pattern.compile("\"locale\\(([\\w-]+)\\)\"");

    private Previews() {}

    /** Returns the file's fields, its first rows and any locale that it records. The whole file is read. */
    static Map<String, Object> ofFile(WorkbenchRequest workbenchRequest) {
        Upload upload = upload(workbenchRequest);
        List<String> notes = new ArrayList<>();
        PreviewRows shown = new PreviewRows(InputPrescan.PREVIEW_ROWS);
        try (Source source = upload.rows(
                workbenchRequest.plan().settings(), note -> notes.add(note.in(workbenchRequest.wording())))) {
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
    static Map<String, @Nullable Object> ofCalls(WorkbenchRequest workbenchRequest, RunStore store) throws IOException {
        upload(workbenchRequest);
        InputPrescan read = InputPrescan.of(workbenchRequest, rows -> rows < MAX_PREVIEW_ROWS);
        DuplicateCalls duplicateCalls =
                DuplicateCalls.of(read.calls(), store.runsOfRoutine(workbenchRequest.targetId()));
        Map<String, @Nullable Object> preview = new HashMap<>();
        preview.put("table", read.firstCalls());
        preview.put("trouble", read.describeUnreadableRows());
        if (!duplicateCalls.runs().isEmpty()) {
            preview.put(
                    "earlier",
                    Map.of(
                            "text",
                            duplicateCalls.describe(true),
                            "run",
                            duplicateCalls.runs().get(0).folder().id()));
        }
        return preview;
    }

    private static Upload upload(WorkbenchRequest workbenchRequest) {
        Upload upload = workbenchRequest.upload();
        if (upload == null) {
            throw new HttpProblem(400, "The body must name a file.");
        }
        return upload;
    }
}
