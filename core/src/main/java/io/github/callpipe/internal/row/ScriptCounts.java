package io.github.callpipe.internal.row;

import io.github.callpipe.internal.sql.Verb;

/** The rows that scripts touched, by verb. */
public record ScriptCounts(long inserted, long updated, long deleted, long read) {
    public static final ScriptCounts NONE = new ScriptCounts(0, 0, 0, 0);

    public ScriptCounts plus(Verb verb, long rows) {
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

    /** The verb of the statements that a count of this name is about. */
    public static Verb verb(String name) {
        return switch (name) {
            case "inserted" -> Verb.INSERT;
            case "updated" -> Verb.UPDATE;
            case "deleted" -> Verb.DELETE;
            default -> Verb.SELECT;
        };
    }

    public long get(String name) {
        return switch (verb(name)) {
            case INSERT -> inserted;
            case UPDATE -> updated;
            case DELETE -> deleted;
            default -> read;
        };
    }
}
