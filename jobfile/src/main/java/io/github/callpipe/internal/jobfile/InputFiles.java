package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.formats.FileSink;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Resolves the {@code in} setting to files, which it may name directly, by folder or by glob pattern. */
final class InputFiles {
    /** Matches hidden files, and the side files that programs keep next to the files they work on. */
    private static final Pattern HIDDEN = Pattern.compile(
            "(?is)(\\.|~\\$).*|.*~|Thumbs\\.db|desktop\\.ini|_SUCCESS|_temporary|(MD5|SHA\\d+)SUMS(\\.txt)?");

    /** Matches the extensions of unfinished uploads, checksum files and markers that signal a complete upload. */
    private static final Pattern NON_DATA_EXTENSION = Pattern.compile("(?is).*\\.("
            + "tmp|temp|part|partial|filepart|crdownload|opdownload|download|downloading|uploading|inprogress|in-progress|incomplete|writing|_COPYING_|aria2|!ut|!qb|swp|lock|lck"
            + "|md5|md5sum|sha\\d*|sha\\d+sum|crc|crc32|sfv|cksum|checksum|sig"
            + "|done|ok|ready|rdy|complete|completed|success|flag|flg|trg|trigger|eof|eot)");

    /**
     * A search for files in a folder.
     *
     * @param pattern a glob for paths relative to the folder
     */
    private record GlobSearch(Path folder, String pattern) {
        int depth() {
            return pattern.contains("**") ? Integer.MAX_VALUE : Path.of(pattern).getNameCount();
        }

        boolean descendsInto(Path subfolder) {
            return new GlobSearch(folder, pattern.replaceFirst("/.*", ""))
                    .relativePathFilter()
                    .test(subfolder);
        }

        Predicate<Path> relativePathFilter() {
            try {
                PathMatcher matcher = folder.getFileSystem().getPathMatcher("glob:" + pattern.replace("**/", "{**/,}"));
                // A pattern that ends in a non-data extension asks for such files explicitly, so they are not filtered
                // out.
                boolean wantsAll = NON_DATA_EXTENSION.matcher(pattern).matches();
                return below -> matcher.matches(below)
                        && StreamSupport.stream(below.spliterator(), false)
                                .map(Path::toString)
                                .noneMatch(part -> HIDDEN.matcher(part).matches()
                                        || (!wantsAll
                                                && NON_DATA_EXTENSION
                                                        .matcher(part)
                                                        .matches()));
            } catch (PatternSyntaxException e) {
                throw JobErrors.refused(
                        JobKey.IN, " " + Words.quoted(pattern) + " is no pattern: " + e.getDescription() + ".");
            }
        }
    }

    private final JobSettings settings;
    private final List<Path> namedFiles = new ArrayList<>();
    private final List<GlobSearch> searches = new ArrayList<>();

    InputFiles(JobSettings settings) {
        this.settings = settings;
        JobErrors.require(
                isStandardInput(settings) || !settings.list(JobKey.IN).contains("-"),
                JobKey.IN,
                " - is standard input, which cannot be read together with files.");
        settings.list(JobKey.IN).stream()
                .filter(text -> !text.equals("-"))
                .map(JobSettings::toPath)
                .forEach(this::add);
    }

    static boolean isStandardInput(JobSettings settings) {
        return settings.list(JobKey.IN).equals(List.of("-"));
    }

    static boolean hasFileInput(JobSettings settings) {
        return !settings.list(JobKey.IN).isEmpty() && !settings.list(JobKey.IN).contains("-");
    }

    /** Adds a file, folder or pattern. A path that exists under exactly this name is never treated as a pattern. */
    private void add(Path path) {
        Path absolute = path.toAbsolutePath().normalize();
        Path folder = absolute;
        while (!Files.exists(folder) && folder.getParent() != null) {
            folder = folder.getParent();
        }
        String rest = folder.relativize(absolute).toString();
        if (Files.isDirectory(path)) {
            searches.add(new GlobSearch(absolute, "*"));
        } else if (!rest.matches("(?s).*[*?].*")) {
            namedFiles.add(path);
        } else {
            Path first = folder.relativize(absolute).getName(0);
            JobErrors.require(
                    first.toString().matches("(?s).*[*?\\[{].*"),
                    "Cannot read " + path + ": there is no folder " + folder.resolve(first) + ".");
            searches.add(new GlobSearch(folder, rest));
        }
    }

    /** Returns the files that are named directly, rather than by folder or pattern. */
    List<Path> namedFiles() {
        return namedFiles;
    }

    boolean hasFolderOrPattern() {
        return !searches.isEmpty();
    }

    boolean isSingleFile() {
        return !hasFolderOrPattern() && namedFiles.size() <= 1;
    }

    /** Returns the deepest folder that contains all the inputs. */
    Path commonFolder() {
        return Stream.concat(
                        namedFiles.stream()
                                .map(file -> requireNonNull(
                                        file.toAbsolutePath().normalize().getParent())),
                        searches.stream().map(GlobSearch::folder))
                .reduce((one, other) -> {
                    Path common = one;
                    while (!other.startsWith(common) && common.getParent() != null) {
                        common = common.getParent();
                    }
                    return common;
                })
                .orElseThrow();
    }

    /** Returns whether a folder or pattern of the input would match the file if it existed. */
    boolean wouldMatch(Path file) {
        Path real = FileSink.withRealParent(file);
        return searches.stream().anyMatch(globSearch -> {
            Path folder = requireNonNull(
                    FileSink.withRealParent(globSearch.folder().resolve("any")).getParent());
            return real.startsWith(folder) && globSearch.relativePathFilter().test(folder.relativize(real));
        });
    }

    /** Returns whether a search might find files that are moved into the target folder. */
    boolean searchesFolder(Path target) {
        Path real =
                requireNonNull(FileSink.withRealParent(target.resolve("any")).getParent());
        return searches.stream().anyMatch(globSearch -> {
            Path folder = requireNonNull(
                    FileSink.withRealParent(globSearch.folder().resolve("any")).getParent());
            return real.equals(folder)
                    || (real.startsWith(folder)
                            && globSearch.depth() > 1
                            && globSearch.descendsInto(folder.relativize(real).getName(0)));
        });
    }

    /** Lists the files that exist now, keyed by their paths relative to the common folder. */
    Map<String, Path> listByRelativeName() {
        Path folder = commonFolder();
        Map<String, Path> files = new HashMap<>();
        for (Path file : namedFiles) {
            JobErrors.require(
                    !Files.exists(file) || Files.isRegularFile(file),
                    "Cannot read " + file
                            + " among several files, or with its name in a field: it is a pipe or a device.");
        }
        Stream.concat(namedFiles.stream(), searches.stream().flatMap(globSearch -> find(globSearch).stream()))
                .forEach(file -> files.put(
                        folder.relativize(file.toAbsolutePath().normalize()).toString(), file));
        return files;
    }

    private List<Path> find(GlobSearch globSearch) {
        Predicate<Path> takes = globSearch.relativePathFilter();
        List<Path> found = new ArrayList<>();
        try {
            Files.walkFileTree(
                    globSearch.folder(),
                    Set.of(FileVisitOption.FOLLOW_LINKS),
                    globSearch.depth(),
                    new SimpleFileVisitor<>() {
                        @Override
                        public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                            if (attributes.isRegularFile()
                                    && takes.test(globSearch.folder().relativize(file))) {
                                found.add(file);
                            }
                            return FileVisitResult.CONTINUE;
                        }

                        /** Skips a file that was renamed or moved away during the walk. */
                        @Override
                        public FileVisitResult visitFileFailed(Path file, IOException error) throws IOException {
                            return error instanceof NoSuchFileException
                                    ? FileVisitResult.CONTINUE
                                    : super.visitFileFailed(file, error);
                        }
                    });
        } catch (IOException e) {
            throw JobErrors.refused("Cannot read the folder " + globSearch.folder() + ": " + Words.messageOf(e) + ".");
        }
        // Finding no files is not an error for a plain folder or for a recurring job, since nothing may have arrived.
        JobErrors.require(
                !found.isEmpty()
                        || globSearch.pattern().equals("*")
                        || settings.has(JobKey.CHECKPOINT)
                        || settings.has(JobKey.ARCHIVE),
                "No file in " + globSearch.folder() + " matches " + globSearch.pattern() + ".");
        return found;
    }
}
