package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Run;
import io.github.callpipe.internal.files.Sinks;
import io.github.callpipe.internal.files.TableAndFile;
import io.github.callpipe.internal.formats.CsvStyle;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.Grouping;
import io.github.callpipe.internal.formats.Writing;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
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
public final class FileEnds {
    private static final String STANDARD = "-";
    private static final List<Key> FILES = List.of(Key.OUT, Key.REJECTS, Key.NO_RESULT_OUT, Key.STATS);

    private final Settings settings;
    private final Surroundings around;

    private FileEnds(Settings settings, Surroundings around) {
        this.settings = settings;
        this.around = around;
    }

    /** Refuses files that would overwrite each other. */
    static void check(Settings settings, Surroundings around) {
        new FileEnds(settings, around).checkDistinct();
    }

    /** Redirects a dry run's outputs away from files that already have content. */
    static void spareFiles(Settings settings, Notes notes) {
        if (!settings.isOn(Key.DRY_RUN)) {
            return;
        }
        // The files of an earlier dry run are replaced rather than appended to.
        settings.remove(Key.APPEND);
        for (Key key : FILES) {
            Path path = STANDARD.equals(settings.text(key)) ? null : settings.path(key);
            if (path != null && !Sinks.forDryRun(path).equals(path)) {
                settings.add(key, Sinks.forDryRun(path).toString());
                notes.accept("A dry run leaves " + path + " as it is, and writes " + settings.text(key) + " instead.");
            } else if (key == Key.OUT && String.valueOf(path).contains("{")) {
                notes.accept(
                        "A dry run replaces no file. Where one has content, its rows go to NAME.dry-run.EXT beside it.");
            }
        }
    }

    static void makeFolders(Settings settings) {
        for (Key key :
                settings.isOn(Key.MAKE_FOLDERS) ? List.of(Key.OUT, Key.REJECTS, Key.NO_RESULT_OUT) : List.<Key>of()) {
            Path folder =
                    Optional.ofNullable(settings.path(key)).map(Path::getParent).orElse(null);
            try {
                if (folder != null
                        && !Files.isDirectory(folder)
                        && !folder.toString().contains("{")) {
                    Files.createDirectories(folder);
                }
            } catch (IOException e) {
                throw Problem.refused("Cannot make the folder " + folder + ": " + Words.cause(e) + ".");
            }
        }
    }

    /**
     * Creates the sinks and returns a function that attaches them to a run. A sink that cannot be written is refused.
     *
     * @param table the sink for an output table on another connection, or null if the job has none
     */
    static UnaryOperator<Run> outputs(Settings settings, Surroundings around, @Nullable Sink table) {
        FileEnds ends = new FileEnds(settings, around);
        List<Path> others = ends.checkDistinct();
        Sink file = settings.has(Key.OUT_TABLE) && !settings.has(Key.OUT) ? null : ends.output(others);
        Sink output = file == null ? table : table == null ? file : new TableAndFile(table, file);
        Sink rejects = ends.beside(Key.REJECTS);
        Sink noResult = ends.beside(Key.NO_RESULT_OUT);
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
        List<Path> read = (InputFiles.isStandard(settings) ? Stream.of(Path.of("/dev/stdin")) : input.named().stream())
                .filter(path -> !Files.exists(path) || Files.isRegularFile(path))
                .toList();
        Map<Key, Path> files = new LinkedHashMap<>();
        for (Key key : FILES) {
            boolean standard = STANDARD.equals(settings.text(key));
            if (standard && key != Key.OUT) {
                throw Problem.refused(key, " needs a file of its own, not standard output.");
            }
            Path path = standard ? null : settings.path(key);
            if (path == null || (Files.exists(path) && !Files.isRegularFile(path))) {
                continue;
            }
            read.forEach(earlier -> refuseIfSame(key, path, Key.IN, earlier));
            files.forEach((other, earlier) -> refuseIfSame(key, path, other, earlier));
            Problem.require(
                    !input.wouldTake(path),
                    key,
                    " " + path + " is among the files that ",
                    Key.IN,
                    " takes, so it would be read as input. Put it in another folder.");
            files.put(key, path);
        }
        Path stats = settings.path(Key.STATS);
        if (stats != null) {
            Sinks.checkWritable(stats);
        }
        DropFolder.check(settings, input);
        files.remove(Key.OUT);
        return Stream.concat(read.stream(), files.values().stream()).toList();
    }

    private static void refuseIfSame(Key key, Path path, Key other, Path earlier) {
        Problem.require(
                !Sinks.isSameFile(earlier, path),
                key,
                " and " + other.flag() + " are the same file, " + path
                        + ". Give each a file of its own, so that nothing is overwritten.");
    }

    /**
     * Creates the sink of the main output.
     *
     * @param others the files that no group's path may resolve to
     */
    private Sink output(List<Path> others) {
        Path path = STANDARD.equals(settings.text(Key.OUT)) ? null : settings.path(Key.OUT);
        String format = settings.text(Key.FORMAT);
        if ("table".equals(format) && path != null) {
            throw Problem.refused(Key.FORMAT, " table is for standard output, not for --out.");
        }
        Grouping grouping = Grouping.valueOf(settings.text(Key.GROUP, "auto").toUpperCase(Locale.ROOT));
        Set<CsvStyle> style =
                settings.list(Key.OUT_STYLE).stream().map(CsvStyle::of).collect(Collectors.toSet());
        if (path != null) {
            return Sinks.grouped(
                    path,
                    styled(format(format, path.toString()), style).by(grouping),
                    others,
                    settings.isOn(Key.DRY_RUN));
        }
        boolean table = format == null
                ? around.showsTables()
                        && Stream.of(Key.OUT_DELIMITER, Key.OUT_QUOTE, Key.OUT_ENCODING)
                                .noneMatch(settings::has)
                        && style.isEmpty()
                : format.equals("table");
        if (!table && around.showsTables() && !format(format, STANDARD).isText()) {
            throw Problem.refused(Key.FORMAT, " " + format + " is not for a terminal. Pass --out FILE.");
        }
        return table
                ? around.table()
                : Sinks.stream(
                        "standard output",
                        around.out(),
                        styled(format(format, STANDARD), style).by(grouping));
    }

    private @Nullable Sink beside(Key key) {
        Path path = settings.path(key);
        if (path == null) {
            return null;
        }
        Writing writing = writing(format(null, path.toString()));
        return Sinks.file(path, key == Key.REJECTS ? writing.toBeReadAs(encoding(settings, Key.ENCODING)) : writing);
    }

    /**
     * Adds the style, quote and encoding, which apply to the main output only. The rejects keep a fixed form, so that
     * they can be fed back as input.
     */
    private Writing styled(Format format, Set<CsvStyle> style) {
        Charset encoding = encoding(settings, Key.OUT_ENCODING);
        // A file is written in chunks and truncated at a line end, so the encoding must be compatible with ASCII.
        Problem.require(
                encoding.canEncode() && Arrays.equals("a\n".getBytes(encoding), "a\n".getBytes(StandardCharsets.UTF_8)),
                Key.OUT_ENCODING,
                " takes an encoding that writes ASCII as ASCII, such as windows-1252; not " + encoding + ".");
        Problem.require(
                format == Format.CSV || format == Format.TSV || encoding.equals(StandardCharsets.UTF_8),
                Key.OUT_ENCODING,
                " is for CSV, not for " + format.word() + ".");
        return writing(format).in(style, quote(settings, Key.OUT_QUOTE), encoding);
    }

    /** Returns the quote character, or null if the setting is "none". */
    static @Nullable Character quote(Settings settings, Key key) {
        String text = settings.text(key, "\"");
        Problem.require(
                text.matches("(?i)none|[\"'`~^]"),
                key,
                " takes one of \" ' ` ~ ^, or the word none; not " + Words.quoted(text) + ".");
        Key delimiter = key == Key.QUOTE ? Key.DELIMITER : Key.OUT_DELIMITER;
        Problem.require(!text.equals(settings.text(delimiter)), key, " must differ from ", delimiter, ".");
        return text.length() == 1 ? Character.valueOf(text.charAt(0)) : null;
    }

    private Writing writing(Format format) {
        return new Writing(
                format,
                character(settings, Key.OUT_DELIMITER),
                settings.isOn(Key.APPEND),
                Grouping.AUTO,
                settings.isOn(Key.SPREADSHEET_SAFE));
    }

    static Format format(@Nullable String given, String name) {
        return given != null
                ? Format.valueOf(given.toUpperCase(Locale.ROOT))
                : requireNonNullElse(Format.of(name), Format.CSV);
    }

    static Charset encoding(Settings settings, Key key) {
        String name = settings.text(key, "UTF-8");
        try {
            return Charset.forName(name);
        } catch (IllegalArgumentException e) {
            throw Problem.refused(
                    key,
                    " " + Words.quoted(name)
                            + " is unknown. Common ones are UTF-8, UTF-16, windows-1252 and ISO-8859-1.");
        }
    }

    static @Nullable Character character(Settings settings, Key key) {
        String text = settings.text(key);
        if (text == null) {
            return null;
        }
        String one = text.equalsIgnoreCase("tab") || text.equals("\\t") ? "\t" : text;
        if (one.length() != 1 || "\"#\r\n".contains(one)) {
            throw Problem.refused(
                    key,
                    " takes one character other than a quote or #, or the word tab; not " + Words.quoted(text) + ".");
        }
        return one.charAt(0);
    }
}
