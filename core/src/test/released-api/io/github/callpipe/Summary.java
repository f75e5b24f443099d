// Written by scripts/renew-api. Do not edit.
package io.github.callpipe;

public final class Summary {
    private Summary() {}
    public long commits() { throw null; }
    public long roundTrips() { throw null; }
    public long rowsRead() { throw null; }
    public long rowsRejected() { throw null; }
    public long rowsWritten() { throw null; }
    public String toString() { throw null; }
}
