package io.github.callpipe.internal.input;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.message.BadFileException;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads several files, or other named sources, one after another in the order of their names. Its fields are the union
 * of their fields. Every file's header is read first, so that a bad file is refused before any row runs.
 */
public final class MultiFileSource implements FileBackedSource {
    private final NavigableMap<String, Supplier<Source>> files;
    private final @Nullable Path folder;
    private final @Nullable String nameField;
    private final FolderOwner owner;
    private final RowLocations rowLocations;

    /** Holds the row count of each file that has been read to its end. */
    private final Map<String, Long> rowCounts = new ConcurrentHashMap<>();

    private @Nullable CallpipeException firstRefusal;

    /** Holds the header of each file that is not blank. */
    private final Map<String, FileHeader> headers = new LinkedHashMap<>();

    private final List<Field> fields = new ArrayList<>();
    private @Nullable Iterator<Map.Entry<String, FileHeader>> unread;
    private boolean readsAhead = true;

    private @Nullable Source current;
    private volatile String name = "";
    private int[] columns = {};
    private int opened;
    private long rows;
    private long rowsBeforeFile;

    /**
     * The fields of one file.
     *
     * @param columns the index of each of the file's fields among all fields, or -1 for a field that the file's
     *     name replaces
     */
    private record FileHeader(List<Field> own, List<Integer> columns) {}

    /**
     * Creates the source without opening any file.
     *
     * @param folder the input folder if files and rows may be added between runs, and otherwise null
     */
    public MultiFileSource(
            Map<String, Supplier<Source>> files, @Nullable String nameField, @Nullable Path folder, FolderOwner owner) {
        this.owner = owner;
        this.files = new TreeMap<>(Comparator.<String>naturalOrder());
        this.files.putAll(files);
        this.nameField = nameField;
        this.folder = folder;
        this.rowLocations = RowLocations.ofFiles(folder != null || files.size() > 1, nameField);
    }

    public boolean canGrow() {
        return folder != null;
    }

    public Path folder() {
        return requireNonNull(folder);
    }

    public Set<String> fileNames() {
        return files.keySet();
    }

    public RowLocations places() {
        return rowLocations;
    }

    public String lastOpened() {
        return name;
    }

    public FolderOwner owner() {
        return owner;
    }

    /** Opens a single file, with only its own fields. */
    public Source open(String file) {
        return requireNonNull(files.get(file)).get();
    }

    /** Returns null unless the file has been read to its end. */
    public @Nullable Long rowCount(String file) {
        return rowCounts.get(file);
    }

    /** Returns the files that are not blank, grouped by the fields that they lack. */
    public Map<Set<String>, List<String>> filesByMissingFields() {
        fields();
        Map<FileHeader, List<String>> alike = new LinkedHashMap<>();
        headers.forEach((file, fileHeader) ->
                alike.computeIfAbsent(fileHeader, any -> new ArrayList<>()).add(file));
        Map<Set<String>, List<String>> gaps = new LinkedHashMap<>();
        alike.forEach((fileHeader, names) -> gaps.computeIfAbsent(missingFields(fileHeader), any -> new ArrayList<>())
                .addAll(names));
        return gaps;
    }

    /**
     * Records that the file prevents the run from starting. Report all such files before calling
     * {@link #throwIfAnyFileRefused}.
     */
    public CallpipeException recordRefusal(String file, CallpipeException refusal) {
        owner.refused(file, refusal.message());
        firstRefusal = requireNonNullElse(firstRefusal, refusal);
        return refusal;
    }

    public void throwIfAnyFileRefused() {
        if (firstRefusal != null) {
            throw firstRefusal;
        }
    }

    private Set<String> missingFields(FileHeader fileHeader) {
        int width = fields.size() - (nameField == null ? 0 : 1);
        Set<Integer> own = Set.copyOf(fileHeader.columns());
        return IntStream.range(0, width)
                .filter(i -> !own.contains(i))
                .mapToObj(i -> fields.get(i).name())
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    @Override
    public List<Field> fields() {
        if (unread == null) {
            readHeaders();
            unread = headers.entrySet().iterator();
        }
        return fields;
    }

    private void readHeaders() {
        Map<List<Field>, FileHeader> known = new HashMap<>();
        files.forEach((file, opener) -> {
            try (Source source = opener.get()) {
                if (!source.isBlank()) {
                    List<String> own = Field.names(source.fields());
                    // A rejects file that is fed back already has this field from its original run.
                    JobErrors.require(
                            nameField == null || !own.contains(nameField) || own.contains("error_row"),
                            Setting.FILE_FIELD,
                            " " + nameField + " is a field of " + file + " already. Choose another name.");
                    headers.put(file, known.computeIfAbsent(source.fields(), this::mergeFields));
                    readsAhead &= source.readsAhead();
                }
            } catch (IOException e) {
                recordRefusal(file, JobErrors.refused("Cannot read " + file + ": ", MessageText.ofException(e), "."));
            } catch (CallpipeException e) {
                recordRefusal(file, e);
            }
        });
        throwIfAnyFileRefused();
        if (nameField != null && !headers.isEmpty()) {
            fields.add(new Field(nameField, Type.TEXT));
        }
    }

    /**
     * Merges a file's fields into the union. A differently spelled name means the same field, unless the file has both
     * spellings.
     */
    private FileHeader mergeFields(List<Field> own) {
        List<String> earlier = Field.names(fields);
        Set<Integer> taken =
                Field.names(own).stream().map(earlier::indexOf).collect(Collectors.toCollection(HashSet::new));
        List<Integer> found = new ArrayList<>();
        for (Field field : own) {
            List<Integer> alike = NameMatch.bestMatches(field.name(), earlier);
            if (field.name().equals(nameField)) {
                found.add(-1);
            } else if (alike.size() == 1 && (earlier.contains(field.name()) || taken.add(alike.get(0)))) {
                Field first = fields.get(alike.get(0));
                fields.set(
                        alike.get(0),
                        new Field(
                                first.name(), commonType(first.type(), field.type()), first.format(), first.origin()));
                found.add(alike.get(0));
            } else {
                found.add(fields.size());
                fields.add(field);
            }
        }
        return new FileHeader(own, found);
    }

    private static Type commonType(Type one, Type other) {
        return one.equals(other)
                ? one
                : one.kind() == Type.Kind.TEXT && other.kind() == Type.Kind.TEXT ? Type.TEXT : Type.ANY;
    }

    @Override
    public @Nullable InputRow next() throws IOException {
        fields();
        while (current != null || openNext()) {
            InputRow row = requireNonNull(current).next();
            if (row != null) {
                rows++;
                return expandToAllFields(row);
            }
            rowCounts.put(name, rows - rowsBeforeFile);
            close();
        }
        return null;
    }

    private boolean openNext() throws IOException {
        if (!requireNonNull(unread).hasNext()) {
            return false;
        }
        Map.Entry<String, FileHeader> file = unread.next();
        FileHeader fileHeader = file.getValue();
        name = file.getKey();
        opened++;
        columns = fileHeader.columns().stream().mapToInt(Integer::intValue).toArray();
        rowsBeforeFile = rows;
        Source source;
        try {
            source = open(name);
        } catch (CallpipeException e) {
            throw new BadFileException(MessageText.of(e.message()));
        }
        current = source;
        rowLocations.add(
                new RowLocations.FileLocation(name, rows, missingFields(fileHeader)),
                source instanceof FileBackedSource own && own.isSheet(),
                new DecimalCommaScanner(() -> open(file.getKey()))::hasDecimalComma);
        if (!source.isBlank() && !Field.names(source.fields()).equals(Field.names(fileHeader.own()))) {
            throw new IOException("the fields of " + name + " have changed since the run began");
        }
        return true;
    }

    private InputRow expandToAllFields(InputRow row) throws IOException {
        if (row.values().length != columns.length) {
            throw new IOException("it has " + Words.count(row.values().length, "value") + " for "
                    + Words.count(columns.length, "field"));
        }
        @Nullable Object[] values = new Object[fields.size()];
        for (int i = 0; i < columns.length; i++) {
            if (columns[i] >= 0) {
                values[columns[i]] = row.values()[i];
            }
        }
        if (nameField != null && row.fault() == null) {
            values[values.length - 1] = name;
        }
        return new InputRow(values, row.fault(), row.raw(), row.remedies());
    }

    @Override
    public long lastLineNumber() {
        return current instanceof FileBackedSource file ? file.lastLineNumber() : 0;
    }

    @Override
    public boolean isBlank() {
        fields();
        return headers.isEmpty();
    }

    @Override
    public boolean readsAhead() {
        fields();
        return readsAhead;
    }

    @Override
    public double progress() {
        Source source = current;
        return (source == null ? opened : opened - 1 + Math.max(0, source.progress())) / Math.max(1, headers.size());
    }

    @Override
    public void close() throws IOException {
        Source source = current;
        current = null;
        if (source != null) {
            source.close();
        }
    }
}
