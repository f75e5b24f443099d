// Written by scripts/renew-api. Do not edit.
package io.github.callpipe;

public final class Call {
    private Call() {}
    public void abort() { throw null; }
    public io.github.callpipe.Call arg(String arg0, Object arg1) { throw null; }
    public io.github.callpipe.Call batch(int arg0) { throw null; }
    public void cancel() { throw null; }
    public io.github.callpipe.Call checkpoint(String arg0) { throw null; }
    public io.github.callpipe.Call commitAtEnd() { throw null; }
    public io.github.callpipe.Call commitEvery(long arg0) { throw null; }
    public io.github.callpipe.Call dryRun() { throw null; }
    public io.github.callpipe.Call fields(String... arg0) { throw null; }
    public io.github.callpipe.Call fromRow(long arg0) { throw null; }
    public io.github.callpipe.Call function() { throw null; }
    public io.github.callpipe.Call keepEmpty() { throw null; }
    public java.util.List<io.github.callpipe.Row> list(Iterable<? extends java.util.Map<String, ?>> arg0) { throw null; }
    public io.github.callpipe.Call map(String arg0, String arg1) { throw null; }
    public io.github.callpipe.Call maxRejects(long arg0) { throw null; }
    public io.github.callpipe.Call messages(java.util.function.Consumer<String> arg0) { throw null; }
    public io.github.callpipe.Call nest(String... arg0) { throw null; }
    public io.github.callpipe.Call noResult(java.util.function.Consumer<? super io.github.callpipe.Row> arg0) { throw null; }
    public java.util.List<io.github.callpipe.Row> once() { throw null; }
    public io.github.callpipe.Call outValuesLast() { throw null; }
    public io.github.callpipe.Call params(String... arg0) { throw null; }
    public io.github.callpipe.Call procedure() { throw null; }
    public io.github.callpipe.Call rejects(java.util.function.Consumer<? super io.github.callpipe.Row> arg0) { throw null; }
    public io.github.callpipe.Call result(String arg0) { throw null; }
    public io.github.callpipe.Call resultSet(int arg0) { throw null; }
    public io.github.callpipe.Call resultType(String arg0) { throw null; }
    public io.github.callpipe.Call retries(int arg0) { throw null; }
    public io.github.callpipe.Summary run(Iterable<? extends java.util.Map<String, ?>> arg0) { throw null; }
    public io.github.callpipe.Summary run(Iterable<? extends java.util.Map<String, ?>> arg0, java.util.function.Consumer<? super io.github.callpipe.Row> arg1) { throw null; }
    public io.github.callpipe.Call startOver() { throw null; }
    public io.github.callpipe.Call timeZone(String arg0) { throw null; }
    public io.github.callpipe.Call timeout(java.time.Duration arg0) { throw null; }
    public io.github.callpipe.Call unnest() { throw null; }
}
