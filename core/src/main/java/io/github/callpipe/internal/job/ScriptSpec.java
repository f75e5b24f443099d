package io.github.callpipe.internal.job;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A script step as the user specified it.
 *
 * @param sql the script for all rows, or null if each row has its own
 * @param field the field that holds a row's script, or the path of its script file
 * @param files where the script files are, or null if the field holds the script itself
 * @param counts maps each requested count to the name of its output field
 */
public record ScriptSpec(
        @Nullable String sql,
        @Nullable String field,
        @Nullable ScriptFolders files,
        boolean sendsWholeScript,
        Map<String, String> counts)
        implements StepSpec {
    public static final List<String> COUNTS = List.of("inserted", "updated", "deleted", "read");

    /**
     * The folders for script files.
     *
     * @param start the folder against which relative paths are resolved
     * @param allowed the folder that every path must stay inside
     */
    public record ScriptFolders(Path start, Path allowed) {}

    /** Parses each {@code COUNT} or {@code COUNT=NAME}, and ignores empty strings. */
    public static Map<String, String> parseCounts(List<String> texts) {
        Map<String, String> counts = new LinkedHashMap<>();
        for (String text : texts) {
            String[] pair = text.split("=", 2);
            if (!text.isEmpty()
                    && (!COUNTS.contains(pair[0])
                            || pair[pair.length - 1].isEmpty()
                            || counts.put(pair[0], pair[pair.length - 1]) != null)) {
                throw JobErrors.refused(
                        Setting.COUNTS,
                        " takes each of " + String.join(", ", COUNTS) + " at most once, with =NAME to rename it; not "
                                + Words.quoted(text) + ".");
            }
        }
        return counts;
    }

    @Override
    public Map<String, Object> toJobKeys() {
        Map<String, Object> keys = new LinkedHashMap<>();
        keys.put(sql != null ? "sql" : "sql-field", sql != null ? sql : String.valueOf(field));
        if (files != null) {
            keys.put("from-file", true);
        }
        if (sendsWholeScript) {
            keys.put("single", true);
        }
        keys.put("counts", counts);
        return keys;
    }
}
