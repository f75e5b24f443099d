package io.github.callpipe.internal.dialect.jdbc;

import io.github.callpipe.internal.dialect.ConnectionSupport;
import org.jspecify.annotations.Nullable;

/** Connection support for a database whose driver has its own URL syntax. */
public class JdbcConnections implements ConnectionSupport {
    private final String scheme;
    private final String artifact;

    public JdbcConnections(String scheme, String artifact) {
        this.scheme = scheme;
        this.artifact = artifact;
    }

    @Override
    public @Nullable String driverScheme(String written) {
        return written.equals(scheme) ? scheme : null;
    }

    @Override
    public boolean hasStandardUrls() {
        return false;
    }

    @Override
    public String driverArtifact(String written) {
        return artifact;
    }
}
