package io.github.callpipe.catalog;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A named, typed column of a row.
 *
 * @param format a date or number pattern for text output
 * @param origin the name of the underlying column in a table or in a file's header, which an alias or a renaming
 *     may hide
 */
public record Field(
        String name,
        Type type,
        @Nullable String format,
        @Nullable String origin) {
    public Field(String name, Type type) {
        this(name, type, null, null);
    }

    public Field renamed(String newName) {
        return new Field(newName, type, format, origin);
    }

    public static List<String> names(List<Field> fields) {
        return fields.stream().map(Field::name).toList();
    }

    /**
     * Returns a unique name, and adds it to {@code taken}. If the name is already taken, {@code _1}, {@code _2}, … is
     * appended.
     */
    public static String claim(String name, Set<String> taken) {
        String free = name;
        for (int n = 1; !taken.add(free); n++) {
            free = name + "_" + n;
        }
        return free;
    }
}
