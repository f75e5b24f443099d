package io.github.callpipe.internal.config;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A database, as a job or the user names it.
 *
 * @param id its name; or, if it has none, its URL without the password
 * @param hooks their templates
 * @param file where it is defined, for what is wrong with those
 */
record ConnectionSpec(
        String id,
        String url,
        @Nullable String user,
        @Nullable String password,
        Map<String, String> schemas,
        @Nullable String runtimeUser,
        Node hooks,
        Findings file) {
    static final List<String> KEYS = List.of("url", "user", "password", "schemas", "runtime-user", "hooks");

    @Override
    public String toString() {
        return id;
    }
}
