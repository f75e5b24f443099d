package io.github.callpipe.internal.server;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.message.Words;
import io.javalin.http.Context;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Refuses callers without the token, and requests from other sites' pages in a user's browser. */
final class OriginAndTokenCheck {
    private static final Pattern PORT = Pattern.compile(":\\d+$");

    private final Set<String> hosts = new HashSet<>(List.of("localhost", "127.0.0.1", "[::1]"));
    private final @Nullable String token;

    OriginAndTokenCheck(ServerOptions options) {
        Stream.concat(Stream.of(options.host()), options.allowedHosts().stream())
                .map(Words::lower)
                .forEach(hosts::add);
        this.token = options.token();
    }

    /**
     * Checks the Host and Origin headers. The Host check prevents DNS rebinding, in which a foreign name is pointed at
     * this machine so that its pages count as this server's own.
     */
    void checkOrigin(Context context) {
        String host = Words.lower(requireNonNullElse(context.header("Host"), ""));
        String name = PORT.matcher(host).replaceFirst("");
        if (!hosts.contains(name) && !name.equals(context.req().getLocalAddr())) {
            throw new HttpProblem(
                    403,
                    "This server does not go by the name " + Words.quoted(name) + ". Add that name with --allow-host.");
        }
        String origin = context.header("Origin");
        if (origin != null
                && !Words.lower(origin).replaceFirst("^https?://", "").equals(host)) {
            throw new HttpProblem(403, "Pages from " + Words.quoted(origin) + " may not call this server.");
        }
    }

    void checkToken(Context context) {
        String given = requireNonNullElse(context.header("Authorization"), "");
        String scheme = "Bearer ";
        if (token != null
                && !(given.regionMatches(true, 0, scheme, 0, scheme.length())
                        && MessageDigest.isEqual(
                                given.substring(scheme.length()).strip().getBytes(StandardCharsets.UTF_8),
                                token.getBytes(StandardCharsets.UTF_8)))) {
            throw new HttpProblem(401, "Send the server's token, as Authorization: Bearer TOKEN.");
        }
    }
}
