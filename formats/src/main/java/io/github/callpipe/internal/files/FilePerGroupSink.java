package io.github.callpipe.internal.files;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.formats.OutputGrouping;
import io.github.callpipe.internal.formats.WriteOptions;
import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.value.TextFormat;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Writes one file per group of rows, named from the group's first row. Groups with the same path are appended to one
 * file.
 */
final class FilePerGroupSink implements Sink {
    static final Pattern FIELD_PLACEHOLDER = Pattern.compile("\\{([^{}/]+)}");

    /**
     * Matches characters that could escape the folder or are illegal in file names on some system, and the percent sign
     * that escapes them.
     */
    private static final Pattern UNSAFE = Pattern.compile("[/\\\\:*?\"<>|%\\p{Cc}]|^\\.|\\.$");

    private static final int NAME_BYTES = 255;

    private interface RowGroupConsumer {
        void take(Path path, Iterable<@Nullable Object[]> rows, long size) throws IOException;
    }

    private final String template;
    private final WriteOptions writeOptions;
    private final List<Path> otherJobFiles;
    private final boolean isDryRun;
    private final Set<Path> written = new HashSet<>();
    private final Spool groupSizes = new Spool();
    private boolean followsEarlierRun;
    private List<Field> fields = List.of();
    private Iterable<@Nullable Object[]> rows = List.of();

    FilePerGroupSink(String template, WriteOptions writeOptions, List<Path> otherJobFiles, boolean isDryRun) {
        this.isDryRun = isDryRun;
        this.template = template;
        this.writeOptions = writeOptions;
        this.otherJobFiles = otherJobFiles;
        Path folder = Path.of(template.substring(0, template.indexOf('{')) + "x")
                .toAbsolutePath()
                .getParent();
        if (folder != null && Files.exists(folder) && !(Files.isDirectory(folder) && Files.isWritable(folder))) {
            throw JobErrors.refused(
                    "Cannot write " + template + ": " + folder + " is no folder that may be written to.");
        }
    }

    @Override
    public String name() {
        return template;
    }

    @Override
    public void check(List<Field> known) {
        FIELD_PLACEHOLDER
                .matcher(template)
                .results()
                .map(found -> found.group(1))
                .filter(name -> !Field.names(known).contains(name))
                .findFirst()
                .ifPresent(name -> {
                    throw JobErrors.refused("The path " + template + " names no output field " + name
                            + ". The fields are: " + String.join(", ", Field.names(known)) + ".");
                });
    }

    @Override
    public boolean isRewritten() {
        return !writeOptions.append();
    }

    @Override
    public void resumeAtEnd() {
        followsEarlierRun = true;
    }

    @Override
    public boolean takesLateColumns() {
        return writeOptions.format() == FileFormat.JSON || writeOptions.format() == FileFormat.JSONL;
    }

    @Override
    public boolean wantsGroups() {
        return writeOptions.grouping() == OutputGrouping.ALWAYS;
    }

    @Override
    public void groups(Iterator<Long> given) {
        groupSizes.close();
        given.forEachRemaining(size -> groupSizes.add(new Object[] {size}));
    }

    @Override
    public void prepare(List<Field> newFields, Iterable<@Nullable Object[]> newRows) throws IOException {
        fields = newFields;
        rows = newRows;
        try {
            check(fields);
        } catch (CallpipeException e) {
            throw new BadFileException(MessageText.ofException(e));
        }
        Set<Path> fresh = new HashSet<>();
        forEachGroup((path, group, size) -> {
            if (followsEarlierRun && isRewritten() && !written.contains(path) && Files.exists(path)) {
                throw new IOException(path + " has the rows of an earlier run. Move it away");
            }
            if (!writeOptions.format().isText()) {
                if (written.contains(path) || !fresh.add(path) || (writeOptions.append() && Files.exists(path))) {
                    throw new IOException("a second group would go to " + path + ", and "
                            + writeOptions.format().lowerCaseName() + " cannot be added to");
                }
                FileSinks.stream(template, OutputStream.nullOutputStream(), writeOptions)
                        .prepare(fields, group);
            }
            if (!written.contains(path)
                    && (Files.isDirectory(path)
                            || Files.isSymbolicLink(path)
                            || otherJobFiles.stream().anyMatch(other -> FileSinks.isSameFile(other, path)))) {
                throw new IOException(path + " is a folder, a link or another file of this job");
            }
        });
    }

    @Override
    public void committed() throws IOException {
        forEachGroup((path, group, size) -> {
            Files.createDirectories(requireNonNull(path.toAbsolutePath().getParent()));
            Sink file = FileSinks.file(path, writeOptions.withAppend(!written.add(path) || writeOptions.append()));
            try {
                file.open();
                if (file.wantsGroups()) {
                    file.groups(List.of(size).iterator());
                }
                file.prepare(fields, group);
                file.committed();
                file.close();
            } finally {
                file.release();
            }
        });
    }

    private void forEachGroup(RowGroupConsumer action) throws IOException {
        Iterator<@Nullable Object[]> rest = rows.iterator();
        Iterator<@Nullable Object[]> nextSize = groupSizes.iterator();
        try (Spool group = new Spool()) {
            while (rest.hasNext()) {
                long size = wantsGroups() ? (Long) requireNonNull(nextSize.next()[0]) : 1;
                @Nullable Object[] first = rest.next();
                group.truncate(0);
                group.add(first);
                while (group.size() < size) {
                    group.add(rest.next());
                }
                action.take(path(first), group, size);
            }
        }
    }

    private Path path(@Nullable Object[] row) throws IOException {
        List<String> names = Field.names(fields);
        String name = FIELD_PLACEHOLDER.matcher(template).replaceAll(field -> {
            int index = names.indexOf(field.group(1));
            Object value = new TextFormat(fields.get(index)).apply(row[index]);
            String text = value == null ? "" : ValueText.of(value);
            return Matcher.quoteReplacement(
                    text.isEmpty()
                            ? "_"
                            : UNSAFE.matcher(text)
                                    .replaceAll(c -> String.format(
                                            "%%%02X", (int) c.group().charAt(0))));
        });
        try {
            Path path = Path.of(name);
            for (Path part : path) {
                if (part.toString().getBytes(StandardCharsets.UTF_8).length > NAME_BYTES) {
                    throw new IOException(Words.quoted(part.toString()) + " is too long for a file's name");
                }
            }
            return isDryRun && !written.contains(path) ? FileSinks.forDryRun(path) : path;
        } catch (InvalidPathException e) {
            throw new IOException(Words.quoted(name) + " is not a file name on this system", e);
        }
    }

    @Override
    public void undone() {
        rows = List.of();
    }

    @Override
    public void close() {
        groupSizes.close();
    }
}
