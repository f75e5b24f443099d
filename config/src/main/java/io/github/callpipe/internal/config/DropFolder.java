package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Message;
import io.github.callpipe.internal.files.ArrivedFile;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.InputFile;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Picks the files of a folder that are ready to be read, and moves them to the archive or the quarantine afterwards. */
final class DropFolder implements Source.FolderOwner {
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(10);

    /**
     * An unreadable workbook or compressed file may just be incomplete, so it must stay unchanged for this long before
     * it is quarantined.
     */
    private static final Duration QUIET_BEFORE_QUARANTINE = Duration.ofSeconds(5);

    private static final String STILL_CHANGING = " is still changing, and is left for the next run.";
    private static final String REASON = ".reason.txt";

    private final Settings settings;
    private final Notes notes;
    private final boolean waits;
    private @Nullable Map<String, Path> files;
    private final Map<String, ArrivedFile> arrived = new HashMap<>();
    private final Set<String> done = new TreeSet<>();
    private final Map<String, Message> refused = new TreeMap<>();
    private int quarantined;

    /**
     * Creates the folder for one job.
     *
     * @param waits whether to wait for files that are still arriving; false if no row will run
     */
    DropFolder(Settings settings, Notes notes, boolean waits) {
        this.settings = settings;
        this.notes = notes;
        this.waits = waits;
    }

    /**
     * Refuses drop-folder settings when the input is not a folder or pattern, and refuses an archive or quarantine
     * whose files would be read again as input.
     */
    static void check(Settings settings, InputFiles input) {
        for (Key key : List.of(Key.MIN_AGE, Key.ARCHIVE, Key.QUARANTINE)) {
            Problem.require(
                    !settings.has(key) || input.grows(), key, " needs a folder or a pattern from ", Key.IN, ".");
        }
        for (Key key : List.of(Key.FROM_ROW, Key.LIMIT, Key.SKIP_ROWS)) {
            Problem.require(
                    !settings.has(Key.ARCHIVE) || !settings.has(key),
                    Key.ARCHIVE,
                    " takes whole files, so it cannot be used with ",
                    key,
                    ".");
        }
        for (Key key : List.of(Key.ARCHIVE, Key.QUARANTINE)) {
            Path target = settings.path(key);
            if (target != null) {
                Problem.require(
                        !input.looksInto(target),
                        key,
                        " " + target + " is among the folders that ",
                        Key.IN,
                        " reads. Name another.");
                Problem.require(
                        !Files.exists(target) || Files.isDirectory(target),
                        key,
                        " takes a folder, and " + target + " is a file.");
            }
        }
    }

    /** Returns the files that are ready, by name. The first call fixes the set of files. */
    Map<String, Path> files() {
        if (files == null) {
            InputFiles input = new InputFiles(settings);
            files = new TreeMap<>(input.byName());
            files.entrySet()
                    .removeIf(file ->
                            !input.named().contains(file.getValue()) && !isReady(file.getKey(), file.getValue()));
        }
        return files;
    }

    /** Returns the part to read of one of the {@link #files}. */
    InputFile content(String name, @Nullable Format format) {
        ArrivedFile file = arrived.get(name);
        return file == null ? InputFile.whole(requireNonNull(files().get(name))) : file.content(format);
    }

    /** Returns false if the file has disappeared or must be left for the next run. */
    private boolean isReady(String name, Path path) {
        try {
            ArrivedFile file = ArrivedFile.of(path);
            Duration minAge = requireNonNullElse(settings.seconds(Key.MIN_AGE), Duration.ZERO);
            if (file != null && file.age().compareTo(minAge) < 0) {
                notes.add(Text.of(name + " is younger than ", Key.MIN_AGE, ", and is left for the next run."));
                return false;
            }
            file = file == null || !waits ? file : awaitLineEnd(name, file);
            if (file != null) {
                arrived.put(name, file);
            }
            return file != null;
        } catch (IOException e) {
            throw Problem.refused("Cannot read " + path + ": " + Words.cause(e) + ".");
        }
    }

    private @Nullable ArrivedFile awaitLineEnd(String name, ArrivedFile found) throws IOException {
        if (found.isQuiet()
                || !found.lacksLineEnd(FileInput.reading(settings, name).format())) {
            return found;
        }
        notes.accept(
                name + " ends in the middle of a line, and may still be arriving. Waiting until it has not changed for "
                        + ArrivedFile.QUIET.toSeconds() + " seconds.");
        Instant limit = Instant.now().plus(LONGEST_WAIT);
        ArrivedFile file = found;
        while (file != null && !file.staysUnchangedFor(ArrivedFile.QUIET)) {
            if (Instant.now().isAfter(limit)) {
                notes.accept(name + STILL_CHANGING);
                return null;
            }
            file = ArrivedFile.of(file.path());
        }
        return file;
    }

    @Override
    public boolean allowsDuplicates() {
        return settings.isOn(Key.ALLOW_DUPLICATES);
    }

    @Override
    public boolean archives() {
        return settings.has(Key.ARCHIVE);
    }

    @Override
    public void done(String name) {
        done.add(name);
    }

    @Override
    public void refused(String name, Message reason) {
        refused.putIfAbsent(name, reason);
    }

    int quarantined() {
        return quarantined;
    }

    /** Creates the archive and quarantine folders before any row runs, so that a wrong path is refused early. */
    void makeTargets() {
        for (Key key : settings.isOn(Key.DRY_RUN) ? List.<Key>of() : List.of(Key.ARCHIVE, Key.QUARANTINE)) {
            Path target = settings.path(key);
            try {
                if (target != null && !Files.isDirectory(target)) {
                    Files.createDirectories(target);
                }
            } catch (IOException e) {
                throw Problem.refused("Cannot make the folder " + target + ": " + Words.cause(e) + ".");
            }
        }
    }

    /**
     * Moves the finished files to the archive. A file that has changed since it was read stays for the next run, as
     * does a new empty file, which its sender may have only just opened.
     */
    void archiveDone() {
        for (String name : done) {
            ArrivedFile file = arrived.get(name);
            try {
                if (file != null && file.isUnchanged() && (file.size() > 0 || file.isQuiet())) {
                    Files.move(file.path(), freePlace(Key.ARCHIVE, name));
                }
            } catch (IOException e) {
                throw Problem.failed(
                        "Cannot move " + name + " to " + settings.text(Key.ARCHIVE) + ": " + Words.cause(e)
                                + ". Its rows are committed, and will not run again.",
                        e);
            }
        }
        done.clear();
    }

    /**
     * Quarantines the files that caused the run to be refused, and removes them from the input.
     *
     * @return whether there were any such files, in which case the run can be tried again
     */
    boolean quarantineRefused() {
        refused.keySet().retainAll(arrived.keySet());
        if (!settings.has(Key.QUARANTINE) || refused.isEmpty()) {
            return false;
        }
        refused.forEach((name, reason) -> {
            files().remove(name);
            quarantine(name, requireNonNull(arrived.remove(name)), reason);
        });
        refused.clear();
        return true;
    }

    private void quarantine(String name, ArrivedFile file, Message reason) {
        try {
            if (!file.staysUnchangedFor(
                    file.isPlainText(FileInput.reading(settings, name).format())
                            ? Duration.ZERO
                            : QUIET_BEFORE_QUARANTINE)) {
                notes.accept(name + STILL_CHANGING);
                return;
            }
            quarantined++;
            if (settings.isOn(Key.DRY_RUN)) {
                notes.add(Text.of(name + " would be quarantined. ", reason));
                return;
            }
            Path place = freePlace(Key.QUARANTINE, name);
            // The reason is written first, so that even a crash cannot leave a quarantined file without its reason.
            Files.writeString(place.resolveSibling(place.getFileName() + REASON), reason.in(FlagWording.FLAGS) + "\n");
            Files.move(file.path(), place);
            notes.add(Text.of(name + " is moved to " + place + ". ", reason));
        } catch (IOException e) {
            throw Problem.refused(
                    "Cannot move " + name + " to " + settings.text(Key.QUARANTINE) + ": " + Words.cause(e) + ". ",
                    reason);
        }
    }

    /** Returns a path in the folder that replaces no earlier file: a second mon.csv becomes mon-2.csv. */
    private Path freePlace(Key folder, String name) throws IOException {
        Path wanted = requireNonNull(settings.path(folder)).resolve(name);
        if (!Files.isDirectory(requireNonNull(wanted.getParent()))) {
            Files.createDirectories(wanted.getParent());
        }
        Path place = wanted;
        for (int n = 2; Files.exists(place, LinkOption.NOFOLLOW_LINKS); n++) {
            place = wanted.resolveSibling(
                    wanted.getFileName().toString().replaceFirst("(?is)(\\.[^.]+(\\.gz)?)?$", "-" + n + "$0"));
        }
        return place;
    }
}
