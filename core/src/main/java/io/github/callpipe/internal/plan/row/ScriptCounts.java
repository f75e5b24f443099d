package io.github.callpipe.internal.plan.row;

import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.sql.SqlVerb;
import java.util.List;

/** The numbers of rows that scripts affected, by kind of statement. */
public record ScriptCounts(long inserted, long updated, long deleted, long read) {
    public static final ScriptCounts NONE = new ScriptCounts(0, 0, 0, 0);

    public ScriptCounts plus(SqlVerb sqlVerb, long rows) {
        return plus(new ScriptCounts(
                sqlVerb == SqlVerb.INSERT ? rows : 0,
                sqlVerb == SqlVerb.UPDATE ? rows : 0,
                sqlVerb == SqlVerb.DELETE ? rows : 0,
                sqlVerb == SqlVerb.SELECT ? rows : 0));
    }

    public ScriptCounts plus(ScriptCounts other) {
        return new ScriptCounts(
                inserted + other.inserted, updated + other.updated, deleted + other.deleted, read + other.read);
    }

    /** Returns the index of the verb's count in {@link ScriptSpec#COUNTS}, or -1 if the verb has no count. */
    public static int indexOf(SqlVerb sqlVerb) {
        return List.of(SqlVerb.INSERT, SqlVerb.UPDATE, SqlVerb.DELETE, SqlVerb.SELECT)
                .indexOf(sqlVerb);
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
