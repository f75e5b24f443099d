package io.github.callpipe.internal.files;

import io.github.callpipe.internal.formats.FileSink;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.Grouping;
import io.github.callpipe.internal.formats.LockedFile;
import io.github.callpipe.internal.formats.StreamSink;
import io.github.callpipe.internal.formats.Writing;
import io.github.callpipe.internal.formats.parquet.ParquetSink;
import io.github.callpipe.internal.formats.xlsx.XlsxSink;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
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
public final class Sinks {
    private Sinks() {}

    public static Sink stream(String name, OutputStream out, Writing writing) {
        return stream(name, () -> out, writing);
    }

    private static Sink stream(String name, StreamSink.Opener opener, Writing writing) {
        return switch (writing.format()) {
            case XLSX -> new XlsxSink(name, opener);
            case PARQUET -> new ParquetSink(name, opener);
            default -> new StreamSink(name, opener, writing);
        };
    }

    public static Sink file(Path path, Writing writing) {
        checkWritable(path);
        if (!writing.format().isText()
                && (Format.isZipped(path.toString())
                        || Words.lower(path.toString()).endsWith(".xls"))) {
            throw Problem.refused("Cannot write " + path + ": end its name with ."
                    + writing.format().word() + ".");
        }
        if (!writing.format().isText() && writing.append() && path.toFile().length() > 0) {
            throw Problem.refused(
                    Setting.APPEND,
                    " cannot add to " + path + ", which is " + writing.format().word()
                            + ". Write the rest to another file.");
        }
        return writing.format().isText() && !isStream(path)
                ? new FileSink(path, writing)
                : stream(
                        path.toString(),
                        isStream(path) ? () -> new FileOutputStream(path.toFile(), true) : new LockedFile(path),
                        writing);
    }

    /**
     * Returns a sink that writes one file per group if the path contains a {field}, and a single file otherwise.
     *
     * @param others the job's other files, to which no group may be written
     */
    public static Sink grouped(Path path, Writing writing, List<Path> others, boolean isDryRun) {
        if (!SplitSink.FIELD.matcher(path.toString()).find()) {
            return file(path, writing);
        }
        if (writing.grouping() == Grouping.AUTO) {
            throw Problem.refused(
                    "The {field} in " + path + " needs groups of rows.",
                    Setting.GROUP.set("get a file for each input row", "always"),
                    Setting.GROUP.set("get one for each output row", "never"));
        }
        return new SplitSink(path.toString(), writing, others, isDryRun);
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
            throw Problem.refused("Cannot write " + path + ": " + reason + ".");
        }
    }

    /** Returns whether two paths refer to the same file, even if that file does not exist yet. */
    public static boolean isSameFile(Path one, Path other) {
        try {
            return (Files.exists(one) && Files.exists(other))
                    ? Files.isSameFile(one, other)
                    : FileSink.real(one).equals(FileSink.real(other));
        } catch (IOException e) {
            throw Problem.refused("Cannot look at " + one + ": " + Words.cause(e) + ".");
        }
    }
}
