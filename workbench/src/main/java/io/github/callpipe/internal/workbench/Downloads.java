package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.files.FileSinks;
import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.formats.WriteOptions;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes a run's results or rejects as a file for the user. */
final class Downloads {
    private static final int ROWS_PER_WRITE = 100;

    private Downloads() {}

    /**
     * Writes the stored rows to a temporary file.
     *
     * @param readAs the encoding with which the file may be read when it is fed back
     * @param edits replacement texts for cells, by row index and field name; an empty text means null
     */
    static Upload writeFile(StoredRows stored, String name, Charset readAs, Map<?, ?> edits) throws IOException {
        Upload file = Upload.temporary(name);
        Sink sink = FileSinks.stream(
                name,
                file.output(),
                WriteOptions.of(requireNonNull(FileFormat.fromFileName(name))).toBeReadAs(readAs));
        try (StoredRows.StoredRowReader rows = stored.read()) {
            sink.open();
            sink.begin(rows.fields());
            for (long index = 0; rows.hasNext(); ) {
                List<@Nullable Object[]> some = new ArrayList<>();
                for (; rows.hasNext() && some.size() < ROWS_PER_WRITE; index++) {
                    some.add(edited(rows.next(), rows.fields(), edits.get(Long.toString(index))));
                }
                sink.prepare(rows.fields(), some);
                sink.committed();
            }
            sink.close();
            return file;
        } catch (IOException | RuntimeException e) {
            file.close();
            throw JobErrors.refused("Cannot write " + name + ": ", MessageText.ofException(e), ".");
        }
    }

    private static @Nullable Object[] edited(@Nullable Object[] row, List<Field> fields, @Nullable Object edits) {
        Map<?, ?> cells = edits instanceof Map<?, ?> given ? given : Map.of();
        for (int i = 0; i < row.length; i++) {
            if (cells.get(fields.get(i).name()) instanceof String text) {
                row[i] = text.isEmpty() ? null : text;
            }
        }
        return row;
    }
}
