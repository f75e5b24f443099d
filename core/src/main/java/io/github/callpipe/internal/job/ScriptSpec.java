package io.github.callpipe.internal.job;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * @param sql one script for all rows; null if each row has its own
 * @param field the field that holds a row's script, or the path of its file
 * @param files where the files are; null if the field holds the script itself
 * @param counts for each count that is wanted, the name of its field
 */
public record ScriptSpec(
        @Nullable String sql,
        @Nullable String field,
        @Nullable Folders files,
        boolean single,
        Map<String, String> counts)
        implements StepSpec {
    public static final List<String> COUNTS = List.of("inserted", "updated", "deleted", "read");

    /**
     * @param start where a relative path starts
     * @param allowed no path may lead out of this
     */
    public record Folders(Path start, Path allowed) {}

    /** Reads each {@code COUNT} or {@code COUNT=NAME}. An empty text stands for none. */
    public static Map<String, String> counts(List<String> texts) {
        Map<String, String> counts = new LinkedHashMap<>();
        for (String text : texts) {
            String[] pair = text.split("=", 2);
            if (!text.isEmpty()
                    && (!COUNTS.contains(pair[0])
                            || pair[pair.length - 1].isEmpty()
                            || counts.put(pair[0], pair[pair.length - 1]) != null)) {
                throw Problem.refused(
                        Setting.COUNTS,
                        " takes each of " + String.join(", ", COUNTS) + " at most once, with =NAME to rename it; not "
                                + Words.quoted(text) + ".");
            }
        }
        return counts;
    }

    @Override
    public Map<String, Object> keys() {
        Map<String, Object> keys = new LinkedHashMap<>();
        keys.put(sql != null ? "sql" : "sql-field", sql != null ? sql : String.valueOf(field));
        if (files != null) {
            keys.put("from-file", true);
        }
        if (single) {
            keys.put("single", true);
        }
        keys.put("counts", counts);
        return keys;
    }
}
