package io.github.callpipe.internal.jobfile;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A database connection as a job or the user defines it.
 *
 * @param id the connection's name, or its URL without the password if it has no name
 * @param hooks the unrendered templates of the connection's hooks
 * @param fileFindings collects problems in those hooks, under the file that defines the connection
 */
record ConnectionSpec(
        String id,
        String url,
        @Nullable String user,
        @Nullable String password,
        Map<String, String> schemas,
        @Nullable String runtimeUser,
        YamlNode hooks,
        JobProblems fileFindings) {
    static final List<String> KEYS = List.of("url", "user", "password", "schemas", "runtime-user", "hooks");

    @Override
    public String toString() {
        return id;
    }
}
