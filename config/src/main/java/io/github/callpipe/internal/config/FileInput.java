package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.Run;
import io.github.callpipe.internal.files.Sinks;
import io.github.callpipe.internal.files.Sources;
import io.github.callpipe.internal.formats.CsvDialect;
import io.github.callpipe.internal.formats.FileSink;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.Reading;
import io.github.callpipe.internal.formats.table.TableLayout;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.io.Source;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Opens the input that the {@code in} setting names, and supplies its identity for checkpoints. A folder is listed only
 * once, so that reopening the input returns the same rows.
 */
public final class FileInput {
    private final Settings settings;
    private final Surroundings around;
    private final DropFolder folder;

    FileInput(Settings settings, Surroundings around, DropFolder folder) {
        this.settings = settings;
        this.around = around;
        this.folder = folder;
    }

    Source open(Notes notes) {
        InputFiles input = new InputFiles(settings);
        String nameField = settings.text(Key.FILE_FIELD);
        if (input.isOne() && nameField == null) {
            Path path = Settings.toPath(settings.list(Key.IN).get(0));
            Reading reading = reading(settings, path.toString());
            return InputFiles.isStandard(settings)
                    ? Sources.stream(around.in(), reading, notes)
                    : Sources.file(path, reading, notes);
        }
        // Each file is opened more than once and produces the same notes each time, so repeats are dropped.
        Set<String> said = ConcurrentHashMap.newKeySet();
        Map<String, Supplier<Source>> sources = new HashMap<>();
        folder.files().forEach((name, path) -> {
            // The options are read outside the supplier, so that an error in the settings is not blamed on the file.
            Reading reading = reading(settings, name);
            Notes ofFile = note -> {
                if (said.add(name + note)) {
                    notes.add(Text.of(name + ": ", note));
                }
            };
            sources.put(
                    name,
                    () -> input.grows() && Files.notExists(path)
                            ? Source.of(List.of())
                            : Sources.file(folder.content(name, reading.format()), reading, ofFile));
        });
        return input.grows()
                ? Source.ofFolder(input.folder(), sources, nameField, folder)
                : Source.ofFiles(sources, nameField);
    }

    /** Returns the options for reading a file of this name under the given settings. */
    public static Reading reading(Settings settings, String name) {
        String format = settings.text(Key.IN_FORMAT);
        String hiddenRows = settings.text(Key.HIDDEN_ROWS);
        return new Reading(
                format == null && Format.isZipArchive(name) ? null : FileEnds.format(format, name),
                FileEnds.encoding(settings, Key.ENCODING),
                csv(settings),
                layout(settings),
                settings.text(Key.SHEET),
                hiddenRows == null ? null : hiddenRows.equals("take"));
    }

    private static CsvDialect csv(Settings settings) {
        CsvDialect csv = new CsvDialect(
                FileEnds.character(settings, Key.DELIMITER),
                FileEnds.quote(settings, Key.QUOTE),
                FileEnds.character(settings, Key.ESCAPE));
        Character escape = csv.escape();
        Problem.require(
                escape == null
                        || !(escape.equals(csv.delimiter())
                                || escape.equals(csv.quote())
                                || ",;|\t".indexOf(escape) >= 0),
                Key.ESCAPE,
                " takes a character that is no delimiter and no quote, such as a backslash.");
        return csv;
    }

    private static TableLayout layout(Settings settings) {
        for (Key key : List.of(Key.HEADER_ROW, Key.HEADER_LINES)) {
            if (settings.has(key) && (settings.isOn(Key.NO_HEADER) || Objects.equals(settings.number(key), 0L))) {
                throw Problem.refused(
                        key,
                        " takes a " + (key == Key.HEADER_ROW ? "line" : "number") + " from 1, and cannot be used with ",
                        Key.NO_HEADER,
                        ".");
            }
        }
        return new TableLayout(
                settings.isOn(Key.NO_HEADER) ? Integer.valueOf(0) : settings.count(Key.HEADER_ROW),
                settings.count(Key.HEADER_LINES),
                requireNonNullElse(settings.count(Key.SKIP_FOOTER), 0),
                settings.isOn(Key.PAD_ROWS),
                settings.isOn(Key.ROW_NAMES),
                Set.copyOf(settings.list(Key.NULL)));
    }

    /**
     * Returns whether the input gets an automatic checkpoint. A pipe gets none, because it cannot be reread to compare
     * its rows with those of the last run.
     */
    static boolean hasCheckpoint(Settings settings) {
        return InputFiles.areGiven(settings)
                && !settings.has(Key.QUERY)
                && !settings.isOn(Key.NO_CHECKPOINT)
                && new InputFiles(settings).named().stream().noneMatch(Sinks::isStream);
    }

    /** Attaches the automatic, unnamed checkpoint to a run that reads files. */
    void attachCheckpoint(Run run) {
        if (hasCheckpoint(settings)) {
            run.checkpointByInput(identity(settings), () -> open(Notes.NONE), stateFolder(around.environment()));
        }
    }

    /**
     * Returns the checkpoint name for a job that archives its files. An unnamed checkpoint is removed when its run
     * ends, so a crash before the files were moved would run them again.
     */
    static String checkpointForArchive(Settings settings) {
        return "archive-" + Digest.of(identity(settings)).substring(0, 12);
    }

    /**
     * Returns the text that identifies the input to a checkpoint. Each sheet of a workbook counts as a separate input.
     */
    private static String identity(Settings settings) {
        return settings.list(Key.IN).stream()
                        .map(name -> FileSink.real(
                                        Settings.toPath(name).toAbsolutePath().normalize())
                                .toString())
                        .sorted()
                        .collect(joining("\n"))
                + (settings.has(Key.SHEET) ? "\n" + settings.text(Key.SHEET) : "");
    }

    /**
     * Returns the folder for Callpipe's local state. Following the XDG specification, a variable that is empty or not
     * absolute is ignored.
     */
    public static Path stateFolder(Map<String, String> environment) {
        Path state = Settings.toPath(environment.getOrDefault("XDG_STATE_HOME", ""));
        Path home = Settings.toPath(environment.getOrDefault("HOME", ""));
        return (state.isAbsolute()
                        ? state
                        : (home.isAbsolute() ? home : Path.of(System.getProperty("user.home"))).resolve(".local/state"))
                .resolve("callpipe");
    }
}
