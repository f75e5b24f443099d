package io.github.callpipe.internal.input;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.shared.BadFile;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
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
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Files, or other named sources, read one after another in the order of their names. Its fields are all that any of them has.
 * Each is opened twice: all first for their fields, so that a bad one is refused before any row runs.
 */
public final class SeveralSources implements Source {
    private final NavigableMap<String, Supplier<Source>> files;
    private final @Nullable Path folder;
    private final @Nullable String nameField;
    private final Places places;

    /** Of each file that is not blank. */
    private final Map<String, Header> headers = new LinkedHashMap<>();

    private final List<Field> fields = new ArrayList<>();
    private @Nullable Iterator<Map.Entry<String, Header>> unread;
    private boolean readsAhead = true;

    private @Nullable Source current;
    private volatile String name = "";
    private int[] columns = {};
    private int opened;
    private long rows;

    /** @param columns for each of the file's own fields, its place among all; or -1 for one that the file's name replaces */
    private record Header(List<Field> own, List<Integer> columns) {}

    /** @param folder null unless files and rows may be added between runs */
    public SeveralSources(Map<String, Supplier<Source>> files, @Nullable String nameField, @Nullable Path folder) {
        this.files = new TreeMap<>(Comparator.<String>naturalOrder());
        this.files.putAll(files);
        this.nameField = nameField;
        this.folder = folder;
        this.places = folder != null || files.size() > 1 ? new Places(nameField) : Places.NONE;
    }

    public boolean grows() {
        return folder != null;
    }

    public Path folder() {
        return requireNonNull(folder);
    }

    public Set<String> names() {
        return files.keySet();
    }

    public Places places() {
        return places;
    }

    public String lastOpened() {
        return name;
    }

    /** Each set of fields that some file lacks, with the first such file. */
    public Map<Set<String>, String> gaps() {
        fields();
        Map<Set<String>, String> gaps = new LinkedHashMap<>();
        headers.forEach((file, header) -> gaps.putIfAbsent(lacks(header), file));
        gaps.remove(Set.of());
        return gaps;
    }

    private Set<String> lacks(Header header) {
        int width = fields.size() - (nameField == null ? 0 : 1);
        Set<Integer> own = Set.copyOf(header.columns());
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
        Map<List<Field>, Header> known = new HashMap<>();
        files.forEach((file, opener) -> {
            try (Source source = opener.get()) {
                if (!source.isBlank()) {
                    List<String> own = Field.names(source.fields());
                    // Rejects that are fed back have the field from their first run.
                    Problem.require(
                            nameField == null || !own.contains(nameField) || own.contains("error_row"),
                            Setting.FILE_FIELD,
                            " " + nameField + " is a field of " + file + " already. Choose another name.");
                    headers.put(file, known.computeIfAbsent(source.fields(), this::join));
                    readsAhead &= source.readsAhead();
                }
            } catch (IOException e) {
                throw Problem.refused("Cannot read " + file + ": ", Text.cause(e), ".");
            }
        });
        if (nameField != null && !headers.isEmpty()) {
            fields.add(new Field(nameField, Type.TEXT));
        }
    }

    /** A name that is written otherwise means the same field, unless the file has that one too. */
    private Header join(List<Field> own) {
        List<String> earlier = Field.names(fields);
        Set<Integer> taken =
                Field.names(own).stream().map(earlier::indexOf).collect(Collectors.toCollection(HashSet::new));
        List<Integer> found = new ArrayList<>();
        for (Field field : own) {
            List<Integer> alike = NameMatch.best(field.name(), earlier);
            if (field.name().equals(nameField)) {
                found.add(-1);
            } else if (alike.size() == 1 && (earlier.contains(field.name()) || taken.add(alike.get(0)))) {
                Field first = fields.get(alike.get(0));
                fields.set(
                        alike.get(0),
                        new Field(first.name(), common(first.type(), field.type()), first.format(), first.origin()));
                found.add(alike.get(0));
            } else {
                found.add(fields.size());
                fields.add(field);
            }
        }
        return new Header(own, found);
    }

    private static Type common(Type one, Type other) {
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
                return widened(row);
            }
            close();
        }
        return null;
    }

    private boolean openNext() throws IOException {
        if (!requireNonNull(unread).hasNext()) {
            return false;
        }
        Map.Entry<String, Header> file = unread.next();
        Header header = file.getValue();
        name = file.getKey();
        opened++;
        columns = header.columns().stream().mapToInt(Integer::intValue).toArray();
        if (places.hasFiles()) {
            places.add(new Places.Place(
                    name,
                    rows,
                    lacks(header),
                    header.own().stream()
                            .anyMatch(field -> field.type() instanceof Type.Characters text && text.decimalCommas())));
        }
        Source source;
        try {
            source = requireNonNull(files.get(name)).get();
        } catch (CallpipeException e) {
            throw new BadFile(Text.of(e.message()));
        }
        current = source;
        if (!source.isBlank() && !Field.names(source.fields()).equals(Field.names(header.own()))) {
            throw new IOException("the fields of " + name + " have changed since the run began");
        }
        return true;
    }

    private InputRow widened(InputRow row) throws IOException {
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
        return new InputRow(values, row.fault(), row.raw());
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
