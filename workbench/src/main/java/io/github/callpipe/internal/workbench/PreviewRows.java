package io.github.callpipe.internal.workbench;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.value.TextFormat;
import io.github.callpipe.internal.value.ValueText;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Collects the first rows of a table as text, because JavaScript numbers would lose digits. */
final class PreviewRows {
    private static final int MAX_CELL_LENGTH = 500;

    private final int maxRows;
    private final List<List<@Nullable String>> rows = new ArrayList<>();

    PreviewRows(int maxRows) {
        this.maxRows = maxRows;
    }

    void add(List<Field> fields, @Nullable Object[] row) {
        if (rows.size() < maxRows) {
            List<@Nullable String> texts = new ArrayList<>();
            for (int i = 0; i < row.length; i++) {
                Object value = new TextFormat(fields.get(i)).apply(row[i]);
                String text = value == null ? null : ValueText.of(value);
                texts.add(
                        text != null && text.length() > MAX_CELL_LENGTH
                                ? text.substring(0, MAX_CELL_LENGTH) + "…"
                                : text);
            }
            rows.add(texts);
        }
    }

    /**
     * Returns the table for the page.
     *
     * @param count the number of rows in the whole table
     */
    Map<String, Object> asJson(List<Field> fields, long count) {
        return Map.of(
                "fields",
                Field.names(fields),
                "numbers",
                fields.stream().map(field -> field.type().kind().isNumber()).toList(),
                "rows",
                rows.stream().limit(count).toList(),
                "count",
                count);
    }
}
