package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.jobfile.settings.JobSettings;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A parsed command line.
 *
 * @param options the values of the flags that are not job settings; a switch has an empty list
 */
record ParsedCommand(
        Subcommand command, List<String> operands, JobSettings settings, Map<String, List<String>> options) {
    /** Returns the first operand, or an empty string if there is none. */
    String operand() {
        return operands.isEmpty() ? "" : operands.get(0);
    }

    boolean hasFlag(String flag) {
        return options.containsKey(flag);
    }

    @Nullable
    String flagValue(String flag) {
        return flagValues(flag).isEmpty() ? null : flagValues(flag).get(0);
    }

    List<String> flagValues(String flag) {
        return options.getOrDefault(flag, List.of());
    }
}
