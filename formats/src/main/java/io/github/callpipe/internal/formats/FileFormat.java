package io.github.callpipe.internal.formats;

import io.github.callpipe.internal.message.Words;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A format of input and output files. */
public enum FileFormat {
    CSV,
    TSV,
    JSON,
    JSONL,
    XLSX,
    PARQUET;

    /** Returns whether this is a text format, whose files can be appended to. */
    public boolean isText() {
        return switch (this) {
            case CSV, TSV, JSON, JSONL -> true;
            case XLSX, PARQUET -> false;
        };
    }

    public String lowerCaseName() {
        return Words.lower(name());
    }

    public static List<String> lowerCaseNames() {
        return Stream.of(values()).map(FileFormat::lowerCaseName).toList();
    }

    /**
     * Returns the format that a file's extension indicates, ignoring a final {@code .gz}, or null if it is not
     * recognised.
     */
    public static @Nullable FileFormat fromFileName(String file) {
        String extension = Words.lower(file).replaceFirst("\\.gz$", "").replaceFirst("(?s).*\\.", "");
        return switch (extension) {
            case "ndjson" -> JSONL;
            case "tab" -> TSV;
            case "xlsm", "xls" -> XLSX;
            default ->
                Stream.of(values())
                        .filter(fileFormat -> fileFormat.lowerCaseName().equals(extension))
                        .findFirst()
                        .orElse(null);
        };
    }

    public static boolean isGzipped(String file) {
        return Words.lower(file).endsWith(".gz");
    }

    public static boolean isZipArchive(String file) {
        return Words.lower(file).endsWith(".zip");
    }
}
