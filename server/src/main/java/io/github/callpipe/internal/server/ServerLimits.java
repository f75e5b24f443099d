package io.github.callpipe.internal.server;

import java.time.Duration;

/** The server's limits, each of which is documented in docs/reference/http.md. */
public final class ServerLimits {
    public static final int MAX_BODY_BYTES = 16 << 20;

    /** A response that is stored for an idempotency key must fit into one MariaDB packet when encoded in Base64. */
    static final int MAX_STORED_RESPONSE_BYTES = 8 << 20;

    static final int MAX_CONNECTIONS = 10;
    static final int MAX_WAITING_REQUESTS = 100;
    static final Duration MAX_WAIT = Duration.ofSeconds(10);
    /**
     * A change to a routine is noticed at once, but a change to what the routine calls is noticed only after this time.
     */
    static final Duration PLAN_CACHE_TTL = Duration.ofSeconds(10);

    static final String TIMEOUT_SECONDS = "20";

    private ServerLimits() {}
}
