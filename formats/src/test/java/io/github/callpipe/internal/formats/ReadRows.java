package io.github.callpipe.internal.formats;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.files.FileSources;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

final class ReadRows {
    private ReadRows() {}

    /** The fields, then each row; a failing one as its reason and text. */
    static List<String> of(Path file, ReadOptions readOptions, NoteListener noteListener) throws IOException {
        try (Source source = FileSources.file(file, readOptions, noteListener)) {
            List<String> rows = new ArrayList<>(List.of(String.join("|", Field.names(source.fields()))));
            for (InputRow row = source.next(); row != null; row = source.next()) {
                rows.add(
                        row.fault() != null
                                ? row.fault() + " <" + row.raw() + ">"
                                : Stream.of(row.values())
                                        .map(value -> value == null ? "∅" : ValueText.of(value))
                                        .collect(joining("|")));
            }
            return rows;
        }
    }
}
