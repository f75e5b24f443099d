package io.github.callpipe.internal.files;

import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.formats.FileSink;
import io.github.callpipe.internal.formats.LockedFile;
import io.github.callpipe.internal.formats.OutputGrouping;
import io.github.callpipe.internal.formats.StreamSink;
import io.github.callpipe.internal.formats.WriteOptions;
import io.github.callpipe.internal.formats.parquet.ParquetSink;
import io.github.callpipe.internal.formats.xlsx.XlsxSink;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.Sink;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Creates sinks for files and streams. A destination that cannot be written is refused here, before any destination is
 * touched.
 */
public final class FileSinks {
    private FileSinks() {}

    public static Sink stream(String name, OutputStream out, WriteOptions writeOptions) {
        return stream(name, () -> out, writeOptions);
    }

    private static Sink stream(String name, StreamSink.OutputOpener outputOpener, WriteOptions writeOptions) {
        return switch (writeOptions.format()) {
            case XLSX -> new XlsxSink(name, outputOpener);
            case PARQUET -> new ParquetSink(name, outputOpener);
            default -> new StreamSink(name, outputOpener, writeOptions);
        };
    }

    public static Sink file(Path path, WriteOptions writeOptions) {
        checkWritable(path);
        if (!writeOptions.format().isText()
                && (FileFormat.isGzipped(path.toString())
                        || Words.lower(path.toString()).endsWith(".xls"))) {
            throw JobErrors.refused("Cannot write " + path + ": end its name with ."
                    + writeOptions.format().lowerCaseName() + ".");
        }
        if (!writeOptions.format().isText()
                && writeOptions.append()
                && path.toFile().length() > 0) {
            throw JobErrors.refused(
                    Setting.APPEND,
                    " cannot add to " + path + ", which is "
                            + writeOptions.format().lowerCaseName() + ". Write the rest to another file.");
        }
        return writeOptions.format().isText() && !isStream(path)
                ? new FileSink(path, writeOptions)
                : stream(
                        path.toString(),
                        isStream(path) ? () -> new FileOutputStream(path.toFile(), true) : new LockedFile(path),
                        writeOptions);
    }

    /**
     * Returns a sink that writes one file per group if the path contains a {field}, and a single file otherwise.
     *
     * @param others the job's other files, to which no group may be written
     */
    public static Sink grouped(Path path, WriteOptions writeOptions, List<Path> others, boolean isDryRun) {
        if (!FilePerGroupSink.FIELD_PLACEHOLDER.matcher(path.toString()).find()) {
            return file(path, writeOptions);
        }
        if (writeOptions.grouping() == OutputGrouping.AUTO) {
            throw JobErrors.refused(
                    "The {field} in " + path + " needs groups of rows.",
                    Setting.GROUP.set("get a file for each input row", "always"),
                    Setting.GROUP.set("get one for each output row", "never"));
        }
        return new FilePerGroupSink(path.toString(), writeOptions, others, isDryRun);
    }

    /** Returns NAME.dry-run.EXT if the file at the path has content, and otherwise the path itself. */
    public static Path forDryRun(Path path) {
        return path.toFile().isFile() && path.toFile().length() > 0
                ? path.resolveSibling(String.valueOf(path.getFileName())
                        .replaceFirst("(?is)(?<=.)((\\.[^.]+)?\\.gz|\\.[^.]+)?$", ".dry-run$0"))
                : path;
    }

    /**
     * Returns whether the path is a pipe or a device. /dev/stdout counts even if the shell has redirected it to a file.
     */
    public static boolean isStream(Path path) {
        return (Files.exists(path) && !Files.isRegularFile(path))
                || path.startsWith("/dev/fd")
                || path.toString().startsWith("/dev/std");
    }

    public static void checkWritable(Path path) {
        Path folder = path.toAbsolutePath().getParent();
        String reason = null;
        if (folder == null || Files.isDirectory(path)) {
            reason = "it is a folder";
        } else if (!Files.isDirectory(folder)) {
            reason = "there is no folder " + folder;
        } else if (!Files.isWritable(Files.exists(path) ? path : folder)) {
            reason = "permission denied";
        }
        if (reason != null) {
            throw JobErrors.refused("Cannot write " + path + ": " + reason + ".");
        }
    }

    /** Returns whether two paths refer to the same file, even if that file does not exist yet. */
    public static boolean isSameFile(Path one, Path other) {
        try {
            return (Files.exists(one) && Files.exists(other))
                    ? Files.isSameFile(one, other)
                    : FileSink.withRealParent(one).equals(FileSink.withRealParent(other));
        } catch (IOException e) {
            throw JobErrors.refused("Cannot look at " + one + ": " + Words.messageOf(e) + ".");
        }
    }
}
