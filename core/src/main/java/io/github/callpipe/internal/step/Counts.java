package io.github.callpipe.internal.step;

import io.github.callpipe.internal.sql.Verb;

/** The rows that scripts touched, by verb. */
public record Counts(long inserted, long updated, long deleted, long read) {
    public static final Counts NONE = new Counts(0, 0, 0, 0);

    Counts plus(Verb verb, long rows) {
        return plus(new Counts(
                verb == Verb.INSERT ? rows : 0,
                verb == Verb.UPDATE ? rows : 0,
                verb == Verb.DELETE ? rows : 0,
                verb == Verb.SELECT ? rows : 0));
    }

    public Counts plus(Counts other) {
        return new Counts(
                inserted + other.inserted, updated + other.updated, deleted + other.deleted, read + other.read);
    }

    long get(String name) {
        return switch (name) {
            case "inserted" -> inserted;
            case "updated" -> updated;
            case "deleted" -> deleted;
            default -> read;
        };
    }
}
