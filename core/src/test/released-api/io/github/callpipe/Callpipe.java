// Written by scripts/renew-api. Do not edit.
package io.github.callpipe;

public final class Callpipe {
    private Callpipe() {}
    public io.github.callpipe.Call call(String arg0) { throw null; }
    public static io.github.callpipe.Callpipe on(java.sql.Connection arg0) { throw null; }
    public static io.github.callpipe.Callpipe on(javax.sql.DataSource arg0) { throw null; }
}
