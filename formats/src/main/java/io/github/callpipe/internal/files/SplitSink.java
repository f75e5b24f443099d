package io.github.callpipe.internal.files;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.Grouping;
import io.github.callpipe.internal.formats.Writing;
import io.github.callpipe.internal.shared.BadFile;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Spool;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.TextFormat;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.shared.Words;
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
final class SplitSink implements Sink {
    static final Pattern FIELD = Pattern.compile("\\{([^{}/]+)}");

    /**
     * Matches characters that could escape the folder or are illegal in file names on some system, and the percent sign
     * that escapes them.
     */
    private static final Pattern UNSAFE = Pattern.compile("[/\\\\:*?\"<>|%\\p{Cc}]|^\\.|\\.$");

    private static final int NAME_BYTES = 255;

    private interface Group {
        void take(Path path, Iterable<@Nullable Object[]> rows, long size) throws IOException;
    }

    private final String template;
    private final Writing writing;
    private final List<Path> others;
    private final boolean isDryRun;
    private final Set<Path> written = new HashSet<>();
    private final Spool sizes = new Spool();
    private boolean followsEarlierRun;
    private List<Field> fields = List.of();
    private Iterable<@Nullable Object[]> rows = List.of();

    SplitSink(String template, Writing writing, List<Path> others, boolean isDryRun) {
        this.isDryRun = isDryRun;
        this.template = template;
        this.writing = writing;
        this.others = others;
        Path folder = Path.of(template.substring(0, template.indexOf('{')) + "x")
                .toAbsolutePath()
                .getParent();
        if (folder != null && Files.exists(folder) && !(Files.isDirectory(folder) && Files.isWritable(folder))) {
            throw Problem.refused("Cannot write " + template + ": " + folder + " is no folder that may be written to.");
        }
    }

    @Override
    public String name() {
        return template;
    }

    @Override
    public void check(List<Field> known) {
        FIELD.matcher(template)
                .results()
                .map(found -> found.group(1))
                .filter(name -> !Field.names(known).contains(name))
                .findFirst()
                .ifPresent(name -> {
                    throw Problem.refused("The path " + template + " names no output field " + name
                            + ". The fields are: " + String.join(", ", Field.names(known)) + ".");
                });
    }

    @Override
    public boolean isRewritten() {
        return !writing.append();
    }

    @Override
    public void resumeAtEnd() {
        followsEarlierRun = true;
    }

    @Override
    public boolean takesLateColumns() {
        return writing.format() == Format.JSON || writing.format() == Format.JSONL;
    }

    @Override
    public boolean wantsGroups() {
        return writing.grouping() == Grouping.ALWAYS;
    }

    @Override
    public void groups(Iterator<Long> given) {
        sizes.close();
        given.forEachRemaining(size -> sizes.add(new Object[] {size}));
    }

    @Override
    public void prepare(List<Field> newFields, Iterable<@Nullable Object[]> newRows) throws IOException {
        fields = newFields;
        rows = newRows;
        try {
            check(fields);
        } catch (CallpipeException e) {
            throw new BadFile(Text.cause(e));
        }
        Set<Path> fresh = new HashSet<>();
        forEachGroup((path, group, size) -> {
            if (followsEarlierRun && isRewritten() && !written.contains(path) && Files.exists(path)) {
                throw new IOException(path + " has the rows of an earlier run. Move it away");
            }
            if (!writing.format().isText()) {
                if (written.contains(path) || !fresh.add(path) || (writing.append() && Files.exists(path))) {
                    throw new IOException("a second group would go to " + path + ", and "
                            + writing.format().word() + " cannot be added to");
                }
                Sinks.stream(template, OutputStream.nullOutputStream(), writing).prepare(fields, group);
            }
            if (!written.contains(path)
                    && (Files.isDirectory(path)
                            || Files.isSymbolicLink(path)
                            || others.stream().anyMatch(other -> Sinks.isSameFile(other, path)))) {
                throw new IOException(path + " is a folder, a link or another file of this job");
            }
        });
    }

    @Override
    public void committed() throws IOException {
        forEachGroup((path, group, size) -> {
            Files.createDirectories(requireNonNull(path.toAbsolutePath().getParent()));
            Sink file = Sinks.file(path, writing.appending(!written.add(path) || writing.append()));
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

    private void forEachGroup(Group action) throws IOException {
        Iterator<@Nullable Object[]> rest = rows.iterator();
        Iterator<@Nullable Object[]> nextSize = sizes.iterator();
        try (Spool group = new Spool()) {
            while (rest.hasNext()) {
                long size = wantsGroups() ? (Long) requireNonNull(nextSize.next()[0]) : 1;
                @Nullable Object[] first = rest.next();
                group.cutTo(0);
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
        String name = FIELD.matcher(template).replaceAll(field -> {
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
            return isDryRun && !written.contains(path) ? Sinks.forDryRun(path) : path;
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
        sizes.close();
    }
}
