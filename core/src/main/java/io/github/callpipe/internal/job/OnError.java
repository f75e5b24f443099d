package io.github.callpipe.internal.job;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The user's rules for what happens to a failed row, keyed by SQLSTATE, SQLSTATE class or vendor error code. */
public record OnError(Map<String, ErrorAction> rules) {
    public static final OnError NONE = new OnError(Map.of());

    public enum ErrorAction {
        /** The row goes to the rejects, if the run has any. */
        REJECT,
        /** The row is rolled back and retried. When no retry is left, the row is rejected. */
        RETRY,
        /** The run ends at the row. */
        STOP
    }

    public OnError {
        rules = Map.copyOf(rules);
    }

    /**
     * Parses the rules as the user wrote them.
     *
     * @param written maps each error code to the name of an action
     */
    public static OnError parse(Map<String, ?> written) {
        Map<String, ErrorAction> rules = new HashMap<>();
        written.forEach((given, word) -> {
            // A vendor code may be written as its database displays it, such as XYZ-00054.
            String code = given.strip().toUpperCase(Locale.ROOT).replaceFirst("^[A-Z]{3}[- ]0*(?=\\d+$)", "");
            if (!code.matches("[0-9A-Z]{2}|[0-9A-Z]{5}|-?[1-9]\\d{0,9}")) {
                throw JobErrors.refused(
                        Setting.ON_ERROR,
                        " takes an SQLSTATE such as 23505, a class such as 23, or the database's own number; not "
                                + Words.quoted(given) + ".");
            }
            ErrorAction action = Stream.of(ErrorAction.values())
                    .filter(one ->
                            one.name().equalsIgnoreCase(String.valueOf(word).strip()))
                    .findFirst()
                    .orElseThrow(() -> JobErrors.refused(
                            Setting.ON_ERROR,
                            " " + code + " takes reject, retry or stop, not " + Words.quoted(String.valueOf(word))
                                    + "."));
            if (rules.put(code, action) != null) {
                throw JobErrors.refused(Setting.ON_ERROR, " gives " + code + " twice.");
            }
        });
        return new OnError(rules);
    }

    /**
     * Returns the action of the most specific matching rule, or null if no rule matches. A vendor code of 0 means that
     * there is none. A negative code also matches if the driver reports it without its minus sign.
     */
    public @Nullable ErrorAction actionFor(String sqlState, int number) {
        if (rules.isEmpty()) {
            return null;
        }
        return Stream.of(
                        number == 0 ? "" : Integer.toString(number),
                        sqlState,
                        number > 0 ? "-" + number : "",
                        sqlState.substring(0, Math.min(2, sqlState.length())))
                .map(rules::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** Returns the error codes after which a batch must not simply continue with its next row. */
    public Set<String> codesThatStopBatch() {
        return rules.keySet().stream()
                .filter(code -> rules.get(code) != ErrorAction.REJECT)
                .collect(Collectors.toSet());
    }

    public boolean hasRetryRule() {
        return rules.containsValue(ErrorAction.RETRY);
    }
}
