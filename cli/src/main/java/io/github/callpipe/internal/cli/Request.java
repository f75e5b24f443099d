package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.config.Settings;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A command line.
 *
 * @param options the values of the flags that are no part of a job; none for a switch
 */
record Request(Action command, List<String> operands, Settings settings, Map<String, List<String>> options) {
    /** The first, or empty text. */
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
