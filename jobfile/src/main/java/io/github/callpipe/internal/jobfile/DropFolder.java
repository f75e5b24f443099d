package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Message;
import io.github.callpipe.internal.files.DropFileSnapshot;
import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.formats.InputFile;
import io.github.callpipe.internal.jobfile.settings.FlagWording;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Words;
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
    private static final String REASON_FILE_SUFFIX = ".reason.txt";

    private final JobSettings settings;
    private final NoteListener noteListener;
    private final boolean waitsForUploads;
    private @Nullable Map<String, Path> files;
    private final Map<String, DropFileSnapshot> arrived = new HashMap<>();
    private final Set<String> done = new TreeSet<>();
    private final Map<String, Message> refused = new TreeMap<>();
    private int quarantinedCount;

    /**
     * Creates the folder for one job.
     *
     * @param waitsForUploads whether to wait for files that are still arriving; false if no row will run
     */
    DropFolder(JobSettings settings, NoteListener noteListener, boolean waitsForUploads) {
        this.settings = settings;
        this.noteListener = noteListener;
        this.waitsForUploads = waitsForUploads;
    }

    /**
     * Refuses drop-folder settings when the input is not a folder or pattern, and refuses an archive or quarantine
     * whose files would be read again as input.
     */
    static void validateSettings(JobSettings settings, InputFiles input) {
        for (JobKey key : List.of(JobKey.MIN_AGE, JobKey.ARCHIVE, JobKey.QUARANTINE)) {
            JobErrors.require(
                    !settings.has(key) || input.hasFolderOrPattern(),
                    key,
                    " needs a folder or a pattern from ",
                    JobKey.IN,
                    ".");
        }
        for (JobKey key : List.of(JobKey.FROM_ROW, JobKey.LIMIT, JobKey.SKIP_ROWS)) {
            JobErrors.require(
                    !settings.has(JobKey.ARCHIVE) || !settings.has(key),
                    JobKey.ARCHIVE,
                    " takes whole files, so it cannot be used with ",
                    key,
                    ".");
        }
        for (JobKey key : List.of(JobKey.ARCHIVE, JobKey.QUARANTINE)) {
            Path target = settings.path(key);
            if (target != null) {
                JobErrors.require(
                        !input.searchesFolder(target),
                        key,
                        " " + target + " is among the folders that ",
                        JobKey.IN,
                        " reads. Name another.");
                JobErrors.require(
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
            files = new TreeMap<>(input.listByRelativeName());
            files.entrySet()
                    .removeIf(file ->
                            !input.namedFiles().contains(file.getValue()) && !isReady(file.getKey(), file.getValue()));
        }
        return files;
    }

    /** Returns the part to read of one of the {@link #files}. */
    InputFile content(String name, @Nullable FileFormat fileFormat) {
        DropFileSnapshot file = arrived.get(name);
        return file == null ? InputFile.whole(requireNonNull(files().get(name))) : file.content(fileFormat);
    }

    /** Works like {@link #content}, without checking that the file is unchanged. */
    InputFile arrivedPart(String name) {
        DropFileSnapshot file = arrived.get(name);
        return InputFile.upTo(requireNonNull(files().get(name)), file == null ? Long.MAX_VALUE : file.size());
    }

    /** Returns false if the file has disappeared or must be left for the next run. */
    private boolean isReady(String name, Path path) {
        try {
            DropFileSnapshot file = DropFileSnapshot.of(path);
            Duration minAge = requireNonNullElse(settings.seconds(JobKey.MIN_AGE), Duration.ZERO);
            if (file != null && file.age().compareTo(minAge) < 0) {
                noteListener.add(
                        MessageText.of(name + " is younger than ", JobKey.MIN_AGE, ", and is left for the next run."));
                return false;
            }
            file = file == null || !waitsForUploads ? file : awaitLineEnd(name, file);
            if (file != null) {
                arrived.put(name, file);
            }
            return file != null;
        } catch (IOException e) {
            throw JobErrors.refused("Cannot read " + path + ": " + Words.messageOf(e) + ".");
        }
    }

    private @Nullable DropFileSnapshot awaitLineEnd(String name, DropFileSnapshot found) throws IOException {
        if (found.isQuiet()
                || !found.lacksLineEnd(FileInput.readOptions(settings, name).format())) {
            return found;
        }
        noteListener.accept(
                name + " ends in the middle of a line, and may still be arriving. Waiting until it has not changed for "
                        + DropFileSnapshot.QUIET_PERIOD.toSeconds() + " seconds.");
        Instant limit = Instant.now().plus(LONGEST_WAIT);
        DropFileSnapshot file = found;
        while (file != null && !file.staysUnchangedFor(DropFileSnapshot.QUIET_PERIOD)) {
            if (Instant.now().isAfter(limit)) {
                noteListener.accept(name + STILL_CHANGING);
                return null;
            }
            file = DropFileSnapshot.of(file.path());
        }
        return file;
    }

    @Override
    public boolean allowsDuplicates() {
        return settings.isOn(JobKey.ALLOW_DUPLICATES);
    }

    @Override
    public boolean archives() {
        return settings.has(JobKey.ARCHIVE);
    }

    @Override
    public void done(String name) {
        done.add(name);
    }

    @Override
    public void refused(String name, Message reason) {
        refused.putIfAbsent(name, reason);
    }

    int quarantinedCount() {
        return quarantinedCount;
    }

    /** Creates the archive and quarantine folders before any row runs, so that a wrong path is refused early. */
    void createTargetFolders() {
        for (JobKey key :
                settings.isOn(JobKey.DRY_RUN) ? List.<JobKey>of() : List.of(JobKey.ARCHIVE, JobKey.QUARANTINE)) {
            Path target = settings.path(key);
            try {
                if (target != null && !Files.isDirectory(target)) {
                    Files.createDirectories(target);
                }
            } catch (IOException e) {
                throw JobErrors.refused("Cannot make the folder " + target + ": " + Words.messageOf(e) + ".");
            }
        }
    }

    /**
     * Moves the finished files to the archive. A file that has changed since it was read stays for the next run, as
     * does a new empty file, which its sender may have only just opened.
     */
    void archiveFinishedFiles() {
        for (String name : done) {
            DropFileSnapshot file = arrived.get(name);
            try {
                if (file != null && file.isUnchanged() && (file.size() > 0 || file.isQuiet())) {
                    Files.move(file.path(), findUnusedPath(JobKey.ARCHIVE, name));
                }
            } catch (IOException e) {
                throw JobErrors.failed(
                        "Cannot move " + name + " to " + settings.text(JobKey.ARCHIVE) + ": " + Words.messageOf(e)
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
    boolean quarantineRefusedFiles() {
        refused.keySet().retainAll(arrived.keySet());
        if (!settings.has(JobKey.QUARANTINE) || refused.isEmpty()) {
            return false;
        }
        refused.forEach((name, reason) -> {
            files().remove(name);
            quarantine(name, requireNonNull(arrived.remove(name)), reason);
        });
        refused.clear();
        return true;
    }

    private void quarantine(String name, DropFileSnapshot file, Message reason) {
        try {
            if (!file.staysUnchangedFor(
                    file.isPlainText(FileInput.readOptions(settings, name).format())
                            ? Duration.ZERO
                            : QUIET_BEFORE_QUARANTINE)) {
                noteListener.accept(name + STILL_CHANGING);
                return;
            }
            quarantinedCount++;
            if (settings.isOn(JobKey.DRY_RUN)) {
                noteListener.add(MessageText.of(name + " would be quarantined. ", reason));
                return;
            }
            Path place = findUnusedPath(JobKey.QUARANTINE, name);
            // The reason is written first, so that even a crash cannot leave a quarantined file without its reason.
            Files.writeString(
                    place.resolveSibling(place.getFileName() + REASON_FILE_SUFFIX),
                    reason.in(FlagWording.FLAGS) + "\n");
            Files.move(file.path(), place);
            noteListener.add(MessageText.of(name + " is moved to " + place + ". ", reason));
        } catch (IOException e) {
            throw JobErrors.refused(
                    "Cannot move " + name + " to " + settings.text(JobKey.QUARANTINE) + ": " + Words.messageOf(e)
                            + ". ",
                    reason);
        }
    }

    /** Returns a path in the folder that replaces no earlier file: a second mon.csv becomes mon-2.csv. */
    private Path findUnusedPath(JobKey folder, String name) throws IOException {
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
