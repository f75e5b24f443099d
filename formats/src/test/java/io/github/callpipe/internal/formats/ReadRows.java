package io.github.callpipe.internal.formats;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.step.Input;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.ValueText;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

final class ReadRows {
    private ReadRows() {}

    /** The fields, then each row; a failing one as its reason and text. */
    static List<String> of(Path file, Reading reading, Consumer<String> notes) throws IOException {
        try (Source source = Sources.file(file, reading, notes)) {
            List<String> rows = new ArrayList<>(List.of(String.join("|", Field.names(source.fields()))));
            for (Input row = source.next(); row != null; row = source.next()) {
                rows.add(
                        row.fault() != null
                                ? row.fault().message() + " <" + row.raw() + ">"
                                : Stream.of(row.values())
                                        .map(value -> value == null ? "∅" : ValueText.of(value))
                                        .collect(joining("|")));
            }
            return rows;
        }
    }
}
