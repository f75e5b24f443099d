package io.github.callpipe.internal.step;

import io.github.callpipe.internal.sql.Verb;

/** The rows that scripts touched, by verb. */
public record ScriptCounts(long inserted, long updated, long deleted, long read) {
    public static final ScriptCounts NONE = new ScriptCounts(0, 0, 0, 0);

    ScriptCounts plus(Verb verb, long rows) {
        return plus(new ScriptCounts(
                verb == Verb.INSERT ? rows : 0,
                verb == Verb.UPDATE ? rows : 0,
                verb == Verb.DELETE ? rows : 0,
                verb == Verb.SELECT ? rows : 0));
    }

    public ScriptCounts plus(ScriptCounts other) {
        return new ScriptCounts(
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
