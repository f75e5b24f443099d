package io.github.callpipe.internal.row;

import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.sql.Verb;
import java.util.List;

/** The numbers of rows that scripts affected, by kind of statement. */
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

    /** Returns the index of the verb's count in {@link ScriptSpec#COUNTS}, or -1 if the verb has no count. */
    public static int place(Verb verb) {
        return List.of(Verb.INSERT, Verb.UPDATE, Verb.DELETE, Verb.SELECT).indexOf(verb);
    }

    public long get(String name) {
        return switch (name) {
            case "inserted" -> inserted;
            case "updated" -> updated;
            case "deleted" -> deleted;
            default -> read;
        };
    }
}
