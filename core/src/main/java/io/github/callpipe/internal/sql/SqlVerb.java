package io.github.callpipe.internal.sql;

/** What a statement does to rows. */
public enum SqlVerb {
    SELECT,
    INSERT,
    UPDATE,
    DELETE,
    OTHER;

    static SqlVerb of(SqlToken word) {
        if (word.isAny("SELECT", "VALUES", "TABLE")) {
            return SELECT;
        } else if (word.isAny("UPDATE", "MERGE", "UPSERT", "REPLACE")) {
            return UPDATE;
        }
        return word.is("INSERT") ? INSERT : word.is("DELETE") ? DELETE : OTHER;
    }
}
