package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.config.Settings;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A parsed command line.
 *
 * @param options the values of the flags that are not job settings; a switch has an empty list
 */
record Request(Action command, List<String> operands, Settings settings, Map<String, List<String>> options) {
    /** Returns the first operand, or an empty string if there is none. */
    String operand() {
        return operands.isEmpty() ? "" : operands.get(0);
    }

    boolean has(String flag) {
        return options.containsKey(flag);
    }

    @Nullable
    String option(String flag) {
        return all(flag).isEmpty() ? null : all(flag).get(0);
    }

    List<String> all(String flag) {
        return options.getOrDefault(flag, List.of());
    }
}
