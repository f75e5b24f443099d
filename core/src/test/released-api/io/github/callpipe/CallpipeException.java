// Written by scripts/renew-api. Do not edit.
package io.github.callpipe;

public final class CallpipeException extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private CallpipeException() {}
    public boolean isRefused() { throw null; }
    public boolean isStopped() { throw null; }
    public long nextRow() { throw null; }
    public long row() { throw null; }
    public String sqlState() { throw null; }
    public io.github.callpipe.Summary summary() { throw null; }
}
