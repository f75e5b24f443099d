package io.github.callpipe.internal.config;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.Run;
import io.github.callpipe.internal.files.Sinks;
import io.github.callpipe.internal.formats.FileSink;
import io.github.callpipe.internal.shared.Notes;
import java.nio.file.Path;
import java.util.Map;

/** Gives a run over files the checkpoint that needs no name. */
final class FileCheckpoints {
    private FileCheckpoints() {}

    /** A pipe cannot be read again, so its rows could not be compared with those of the last run. */
    static boolean apply(Settings settings) {
        return InputFiles.areGiven(settings)
                && !settings.has(Key.QUERY)
                && !settings.isOn(Key.NO_CHECKPOINT)
                && new InputFiles(settings).named().stream().noneMatch(Sinks::isStream);
    }

    static void attach(Run run, Settings settings, Surroundings around) {
        if (apply(settings)) {
            run.checkpointByInput(
                    path(settings),
                    () -> FileEnds.source(settings, around, Notes.NONE),
                    localFolder(around.environment()));
        }
    }

    /** Each sheet of a workbook is an input of its own. */
    private static String path(Settings settings) {
        return settings.list(Key.IN).stream()
                        .map(name -> FileSink.real(
                                        Settings.toPath(name).toAbsolutePath().normalize())
                                .toString())
                        .sorted()
                        .collect(joining("\n"))
                + (settings.has(Key.SHEET) ? "\n" + settings.text(Key.SHEET) : "");
    }

    /** As the XDG specification has it, a variable that is empty or not absolute does not count. */
    private static Path localFolder(Map<String, String> environment) {
        Path state = Settings.toPath(environment.getOrDefault("XDG_STATE_HOME", ""));
        Path home = Settings.toPath(environment.getOrDefault("HOME", ""));
        return (state.isAbsolute()
                        ? state
                        : (home.isAbsolute() ? home : Path.of(System.getProperty("user.home"))).resolve(".local/state"))
                .resolve("callpipe");
    }
}
