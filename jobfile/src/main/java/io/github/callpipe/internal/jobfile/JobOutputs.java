package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Run;
import io.github.callpipe.internal.files.FileSinks;
import io.github.callpipe.internal.files.TableAndFileSink;
import io.github.callpipe.internal.formats.CsvStyle;
import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.formats.OutputGrouping;
import io.github.callpipe.internal.formats.WriteOptions;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Creates the sinks that a job's settings name, without touching any output yet. */
public final class JobOutputs {
    private static final String STANDARD_STREAM = "-";
    private static final List<JobKey> OUTPUT_FILE_KEYS =
            List.of(JobKey.OUT, JobKey.REJECTS, JobKey.NO_RESULT_OUT, JobKey.STATS, JobKey.REPORT);

    private final JobSettings settings;
    private final JobHost host;

    private JobOutputs(JobSettings settings, JobHost host) {
        this.settings = settings;
        this.host = host;
    }

    /** Refuses files that would overwrite each other. */
    static void checkFilesAreDistinct(JobSettings settings, JobHost around) {
        new JobOutputs(settings, around).checkDistinct();
    }

    /** Redirects a dry run's outputs away from files that already have content. */
    static void redirectDryRunFiles(JobSettings settings, NoteListener noteListener) {
        if (!settings.isOn(JobKey.DRY_RUN)) {
            return;
        }
        // The files of an earlier dry run are replaced rather than appended to.
        settings.remove(JobKey.APPEND);
        for (JobKey key : OUTPUT_FILE_KEYS) {
            Path path = STANDARD_STREAM.equals(settings.text(key)) ? null : settings.path(key);
            if (path != null && !FileSinks.forDryRun(path).equals(path)) {
                settings.add(key, FileSinks.forDryRun(path).toString());
                noteListener.accept(
                        "A dry run leaves " + path + " as it is, and writes " + settings.text(key) + " instead.");
            } else if (key == JobKey.OUT && String.valueOf(path).contains("{")) {
                noteListener.accept(
                        "A dry run replaces no file. Where one has content, its rows go to NAME.dry-run.EXT beside it.");
            }
        }
    }

    static void makeFolders(JobSettings settings) {
        for (JobKey key : settings.isOn(JobKey.MAKE_FOLDERS)
                ? List.of(JobKey.OUT, JobKey.REJECTS, JobKey.NO_RESULT_OUT)
                : List.<JobKey>of()) {
            Path folder =
                    Optional.ofNullable(settings.path(key)).map(Path::getParent).orElse(null);
            try {
                if (folder != null
                        && !Files.isDirectory(folder)
                        && !folder.toString().contains("{")) {
                    Files.createDirectories(folder);
                }
            } catch (IOException e) {
                throw JobErrors.refused("Cannot make the folder " + folder + ": " + Words.messageOf(e) + ".");
            }
        }
    }

    /**
     * Creates the sinks and returns a function that attaches them to a run. A sink that cannot be written is refused.
     *
     * @param table the sink for an output table on another connection, or null if the job has none
     */
    static UnaryOperator<Run> createSinks(JobSettings settings, JobHost around, @Nullable Sink table) {
        JobOutputs ends = new JobOutputs(settings, around);
        List<Path> others = ends.checkDistinct();
        Sink file = settings.has(JobKey.OUT_TABLE) && !settings.has(JobKey.OUT) ? null : ends.createMainSink(others);
        Sink output = file == null ? table : table == null ? file : new TableAndFileSink(table, file);
        Sink rejects = ends.createSideFileSink(JobKey.REJECTS);
        Sink noResult = ends.createSideFileSink(JobKey.NO_RESULT_OUT);
        return run -> {
            Optional.ofNullable(output).ifPresent(run::to);
            Optional.ofNullable(rejects).ifPresent(run::rejects);
            Optional.ofNullable(noResult).ifPresent(run::noResult);
            return run;
        };
    }

    private List<Path> checkDistinct() {
        InputFiles input = new InputFiles(settings);
        // The shell may have redirected standard input from the same file that an output names.
        List<Path> read = (InputFiles.isStandardInput(settings)
                        ? Stream.of(Path.of("/dev/stdin"))
                        : input.namedFiles().stream())
                .filter(path -> !Files.exists(path) || Files.isRegularFile(path))
                .toList();
        Map<JobKey, Path> files = new LinkedHashMap<>();
        for (JobKey key : OUTPUT_FILE_KEYS) {
            boolean standard = STANDARD_STREAM.equals(settings.text(key));
            if (standard
                    && key != JobKey.OUT
                    && (key == JobKey.STATS || key == JobKey.REPORT || host.callingProgram() == null)) {
                throw JobErrors.refused(key, " needs a file of its own, not standard output.");
            }
            Path path = standard ? null : settings.path(key);
            if (path == null || (Files.exists(path) && !Files.isRegularFile(path))) {
                continue;
            }
            read.forEach(earlier -> refuseIfSame(key, path, JobKey.IN, earlier));
            files.forEach((other, earlier) -> refuseIfSame(key, path, other, earlier));
            JobErrors.require(
                    !input.wouldMatch(path),
                    key,
                    " " + path + " is among the files that ",
                    JobKey.IN,
                    " takes, so it would be read as input. Put it in another folder.");
            files.put(key, path);
        }
        for (JobKey key : List.of(JobKey.STATS, JobKey.REPORT)) {
            Optional.ofNullable(settings.path(key)).ifPresent(FileSinks::checkWritable);
        }
        DropFolder.validateSettings(settings, input);
        files.remove(JobKey.OUT);
        return Stream.concat(read.stream(), files.values().stream()).toList();
    }

    private static void refuseIfSame(JobKey key, Path path, JobKey other, Path earlier) {
        JobErrors.require(
                !FileSinks.isSameFile(earlier, path),
                key,
                " and " + other.flag() + " are the same file, " + path
                        + ". Give each a file of its own, so that nothing is overwritten.");
    }

    /**
     * Creates the sink of the main output.
     *
     * @param others the files that no group's path may resolve to
     */
    private Sink createMainSink(List<Path> others) {
        Path path = STANDARD_STREAM.equals(settings.text(JobKey.OUT)) ? null : settings.path(JobKey.OUT);
        String format = settings.text(JobKey.FORMAT);
        if ("table".equals(format) && path != null) {
            throw JobErrors.refused(JobKey.FORMAT, " table is for standard output, not for --out.");
        }
        OutputGrouping outputGrouping =
                OutputGrouping.valueOf(settings.text(JobKey.GROUP, "auto").toUpperCase(Locale.ROOT));
        Set<CsvStyle> style =
                settings.list(JobKey.OUT_STYLE).stream().map(CsvStyle::of).collect(Collectors.toSet());
        if (path != null) {
            return FileSinks.grouped(
                    path,
                    styledWriteOptions(format(format, path.toString()), style).withGrouping(outputGrouping),
                    others,
                    settings.isOn(JobKey.DRY_RUN));
        }
        CallingProgram program = host.callingProgram();
        if (program != null) {
            return program.sink(JobKey.OUT);
        }
        boolean table = format == null
                ? host.isOutputTerminal()
                        && Stream.of(JobKey.OUT_DELIMITER, JobKey.OUT_QUOTE, JobKey.OUT_ENCODING)
                                .noneMatch(settings::has)
                        && style.isEmpty()
                : format.equals("table");
        if (!table
                && host.isOutputTerminal()
                && !format(format, STANDARD_STREAM).isText()) {
            throw JobErrors.refused(JobKey.FORMAT, " " + format + " is not for a terminal. Pass --out FILE.");
        }
        return table
                ? host.newTerminalTableSink()
                : FileSinks.stream(
                        "standard output",
                        host.out(),
                        styledWriteOptions(format(format, STANDARD_STREAM), style)
                                .withGrouping(outputGrouping));
    }

    private @Nullable Sink createSideFileSink(JobKey key) {
        Path path = settings.path(key);
        CallingProgram program = host.callingProgram();
        if (path == null) {
            return null;
        } else if (program != null && STANDARD_STREAM.equals(settings.text(key))) {
            return program.sink(key);
        }
        WriteOptions writeOptions = writeOptions(format(null, path.toString()));
        return FileSinks.file(
                path,
                key == JobKey.REJECTS ? writeOptions.toBeReadAs(encoding(settings, JobKey.ENCODING)) : writeOptions);
    }

    /**
     * Adds the style, quote and encoding, which apply to the main output only. The rejects keep a fixed form, so that
     * they can be fed back as input.
     */
    private WriteOptions styledWriteOptions(FileFormat fileFormat, Set<CsvStyle> style) {
        Charset encoding = encoding(settings, JobKey.OUT_ENCODING);
        // A file is written in chunks and truncated at a line end, so the encoding must be compatible with ASCII.
        JobErrors.require(
                encoding.canEncode() && Arrays.equals("a\n".getBytes(encoding), "a\n".getBytes(StandardCharsets.UTF_8)),
                JobKey.OUT_ENCODING,
                " takes an encoding that writes ASCII as ASCII, such as windows-1252; not " + encoding + ".");
        JobErrors.require(
                fileFormat == FileFormat.CSV || fileFormat == FileFormat.TSV || encoding.equals(StandardCharsets.UTF_8),
                JobKey.OUT_ENCODING,
                " is for CSV, not for " + fileFormat.lowerCaseName() + ".");
        return writeOptions(fileFormat).withCsvStyle(style, quote(settings, JobKey.OUT_QUOTE), encoding);
    }

    /** Returns the quote character, or null if the setting is "none". */
    static @Nullable Character quote(JobSettings settings, JobKey key) {
        String text = settings.text(key, "\"");
        JobErrors.require(
                text.matches("(?i)none|[\"'`~^]"),
                key,
                " takes one of \" ' ` ~ ^, or the word none; not " + Words.quoted(text) + ".");
        JobKey delimiter = key == JobKey.QUOTE ? JobKey.DELIMITER : JobKey.OUT_DELIMITER;
        JobErrors.require(!text.equals(settings.text(delimiter)), key, " must differ from ", delimiter, ".");
        return text.length() == 1 ? Character.valueOf(text.charAt(0)) : null;
    }

    private WriteOptions writeOptions(FileFormat fileFormat) {
        return new WriteOptions(
                fileFormat,
                character(settings, JobKey.OUT_DELIMITER),
                settings.isOn(JobKey.APPEND),
                OutputGrouping.AUTO,
                settings.isOn(JobKey.SPREADSHEET_SAFE));
    }

    static FileFormat format(@Nullable String given, String name) {
        return given != null
                ? FileFormat.valueOf(given.toUpperCase(Locale.ROOT))
                : requireNonNullElse(FileFormat.fromFileName(name), FileFormat.CSV);
    }

    static Charset encoding(JobSettings settings, JobKey key) {
        String name = settings.text(key, "UTF-8");
        try {
            return Charset.forName(name);
        } catch (IllegalArgumentException e) {
            throw JobErrors.refused(
                    key,
                    " " + Words.quoted(name)
                            + " is unknown. Common ones are UTF-8, UTF-16, windows-1252 and ISO-8859-1.");
        }
    }

    static @Nullable Character character(JobSettings settings, JobKey key) {
        String text = settings.text(key);
        if (text == null) {
            return null;
        }
        String one = text.equalsIgnoreCase("tab") || text.equals("\\t") ? "\t" : text;
        if (one.length() != 1 || "\"#\r\n".contains(one)) {
            throw JobErrors.refused(
                    key,
                    " takes one character other than a quote or #, or the word tab; not " + Words.quoted(text) + ".");
        }
        return one.charAt(0);
    }
}
