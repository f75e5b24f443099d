package io.github.callpipe.internal.server;

import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The options of {@code serve}: what to serve, and to whom.
 *
 * @param flags the database and the default settings for every request
 * @param exposedPatterns the name patterns of the callable routines; if empty, the routines of the connection's own schemas
 *     are exposed
 * @param allowedHosts additional host names by which the server may be reached
 */
public record ServerOptions(
        String host,
        int port,
        JobSettings flags,
        List<String> exposedPatterns,
        List<String> jobFiles,
        List<String> allowedHosts,
        @Nullable String token) {
    public ServerOptions {
        if (!isLoopback(host) && (token == null || exposedPatterns.isEmpty())) {
            throw JobErrors.refused("On " + host
                    + " other machines can call, so serve needs --expose PATTERN, and refuses --no-token.");
        }
    }

    public static boolean isLoopback(String host) {
        try {
            return InetAddress.getByName(host).isLoopbackAddress();
        } catch (UnknownHostException e) {
            throw JobErrors.refused(
                    "--host " + Words.quoted(host) + " is no address, and no name that this machine knows.");
        }
    }

    /** Returns only the host and port, so that the token is never printed. */
    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
