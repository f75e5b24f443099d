package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.Checkpoints;
import io.github.callpipe.Run;
import io.github.callpipe.internal.files.FileSinks;
import io.github.callpipe.internal.files.FileSources;
import io.github.callpipe.internal.formats.CsvDialect;
import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.formats.FileSink;
import io.github.callpipe.internal.formats.InputFile;
import io.github.callpipe.internal.formats.ReadOptions;
import io.github.callpipe.internal.formats.table.TableLayout;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Opens the input that the {@code in} setting names, and supplies its identity for checkpoints. A folder is listed only
 * once, so that reopening the input returns the same rows.
 */
public final class FileInput {
    private final JobSettings settings;
    private final JobHost host;
    private final DropFolder folder;
    private @Nullable List<Checkpoints.Input> described;

    FileInput(JobSettings settings, JobHost host, DropFolder folder) {
        this.settings = settings;
        this.host = host;
        this.folder = folder;
    }

    Source open(NoteListener noteListener) {
        InputFiles input = new InputFiles(settings);
        String nameField = settings.text(JobKey.FILE_FIELD);
        CallingProgram program = host.callingProgram();
        if (program != null && InputFiles.isStandardInput(settings)) {
            return program.input();
        } else if (input.isSingleFile() && nameField == null) {
            Path path = JobSettings.toPath(settings.list(JobKey.IN).get(0));
            ReadOptions readOptions = readOptions(settings, path.toString());
            return InputFiles.isStandardInput(settings)
                    ? FileSources.stream(host.in(), readOptions, noteListener)
                    : FileSources.file(path, readOptions, noteListener);
        }
        // Each file is opened more than once and produces the same notes each time, so repeats are dropped.
        Set<String> said = ConcurrentHashMap.newKeySet();
        Map<String, Supplier<Source>> sources = new HashMap<>();
        folder.files().forEach((name, path) -> {
            // The options are read outside the supplier, so that an error in the settings is not blamed on the file.
            ReadOptions readOptions = readOptions(settings, name);
            NoteListener ofFile = note -> {
                if (said.add(name + note)) {
                    noteListener.add(MessageText.of(name + ": ", note));
                }
            };
            sources.put(
                    name,
                    () -> input.hasFolderOrPattern() && Files.notExists(path)
                            ? Source.of(List.of())
                            : FileSources.file(folder.content(name, readOptions.format()), readOptions, ofFile));
        });
        return input.hasFolderOrPattern()
                ? Source.ofFolder(input.commonFolder(), sources, nameField, folder)
                : Source.ofFiles(sources, nameField);
    }

    /** Returns the files with their checksums, which are computed at the first call. */
    List<Checkpoints.Input> describe() {
        if (described == null) {
            InputFiles input = new InputFiles(settings);
            if (InputFiles.isStandardInput(settings)) {
                described = List.of(new Checkpoints.Input(
                        host.callingProgram() == null ? "standard input" : "rows from a program", null));
            } else if (input.isSingleFile()) {
                described = List.of(describe(InputFile.whole(input.namedFiles().get(0))));
            } else {
                described = folder.files().keySet().stream()
                        .map(name -> describe(folder.arrivedPart(name)))
                        .toList();
            }
        }
        return described;
    }

    private static Checkpoints.Input describe(InputFile file) {
        String name = requireNonNull(file.path()).toAbsolutePath().normalize().toString();
        try {
            return new Checkpoints.Input(name, file.isRegular() ? file.sha256() : null);
        } catch (IOException e) {
            // Reading the file's rows reports the same error, with its remedy.
            return new Checkpoints.Input(name, null);
        }
    }

    /** Returns the options for reading a file of this name under the given settings. */
    public static ReadOptions readOptions(JobSettings settings, String name) {
        String format = settings.text(JobKey.IN_FORMAT);
        String hiddenRows = settings.text(JobKey.HIDDEN_ROWS);
        return new ReadOptions(
                format == null && FileFormat.isZipArchive(name) ? null : JobOutputs.format(format, name),
                JobOutputs.encoding(settings, JobKey.ENCODING),
                csvDialect(settings),
                layout(settings),
                settings.text(JobKey.SHEET),
                hiddenRows == null ? null : hiddenRows.equals("take"));
    }

    private static CsvDialect csvDialect(JobSettings settings) {
        CsvDialect csv = new CsvDialect(
                JobOutputs.character(settings, JobKey.DELIMITER),
                JobOutputs.quote(settings, JobKey.QUOTE),
                JobOutputs.character(settings, JobKey.ESCAPE));
        Character escape = csv.escape();
        JobErrors.require(
                escape == null
                        || !(escape.equals(csv.delimiter())
                                || escape.equals(csv.quote())
                                || ",;|\t".indexOf(escape) >= 0),
                JobKey.ESCAPE,
                " takes a character that is no delimiter and no quote, such as a backslash.");
        return csv;
    }

    private static TableLayout layout(JobSettings settings) {
        for (JobKey key : List.of(JobKey.HEADER_ROW, JobKey.HEADER_LINES)) {
            if (settings.has(key) && (settings.isOn(JobKey.NO_HEADER) || Objects.equals(settings.number(key), 0L))) {
                throw JobErrors.refused(
                        key,
                        " takes a " + (key == JobKey.HEADER_ROW ? "line" : "number")
                                + " from 1, and cannot be used with ",
                        JobKey.NO_HEADER,
                        ".");
            }
        }
        return new TableLayout(
                settings.isOn(JobKey.NO_HEADER) ? Integer.valueOf(0) : settings.cappedInt(JobKey.HEADER_ROW),
                settings.cappedInt(JobKey.HEADER_LINES),
                requireNonNullElse(settings.cappedInt(JobKey.SKIP_FOOTER), 0),
                settings.isOn(JobKey.PAD_ROWS),
                settings.isOn(JobKey.ROW_NAMES),
                Set.copyOf(settings.list(JobKey.NULL)));
    }

    /**
     * Returns whether the input gets an automatic checkpoint. A pipe gets none, because it cannot be reread to compare
     * its rows with those of the last run.
     */
    static boolean hasAutomaticCheckpoint(JobSettings settings) {
        return InputFiles.hasFileInput(settings)
                && !settings.has(JobKey.QUERY)
                && !settings.isOn(JobKey.NO_CHECKPOINT)
                && new InputFiles(settings).namedFiles().stream().noneMatch(FileSinks::isStream);
    }

    /** Attaches the automatic, unnamed checkpoint to a run that reads files. */
    void attachCheckpoint(Run run) {
        if (hasAutomaticCheckpoint(settings)) {
            run.checkpointByInput(identity(settings), () -> open(NoteListener.NONE), stateFolder(host.environment()));
        }
    }

    /**
     * Returns the checkpoint name for a job that archives its files. An unnamed checkpoint is removed when its run
     * ends, so a crash before the files were moved would run them again.
     */
    static String archiveCheckpointName(JobSettings settings) {
        return "archive-" + RowDigest.sha256Hex(identity(settings)).substring(0, 12);
    }

    /**
     * Returns the text that identifies the input to a checkpoint. Each sheet of a workbook counts as a separate input.
     */
    private static String identity(JobSettings settings) {
        return settings.list(JobKey.IN).stream()
                        .map(name -> FileSink.withRealParent(JobSettings.toPath(name)
                                        .toAbsolutePath()
                                        .normalize())
                                .toString())
                        .sorted()
                        .collect(joining("\n"))
                + (settings.has(JobKey.SHEET) ? "\n" + settings.text(JobKey.SHEET) : "");
    }

    /**
     * Returns the folder for Callpipe's local state. Following the XDG specification, a variable that is empty or not
     * absolute is ignored.
     */
    public static Path stateFolder(Map<String, String> environment) {
        Path state = JobSettings.toPath(environment.getOrDefault("XDG_STATE_HOME", ""));
        Path home = JobSettings.toPath(environment.getOrDefault("HOME", ""));
        return (state.isAbsolute()
                        ? state
                        : (home.isAbsolute() ? home : Path.of(System.getProperty("user.home"))).resolve(".local/state"))
                .resolve("callpipe");
    }
}
