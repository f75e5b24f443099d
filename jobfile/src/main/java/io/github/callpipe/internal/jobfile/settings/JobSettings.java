package io.github.callpipe.internal.jobfile.settings;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.ValueText;
import java.math.BigDecimal;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds the values of settings by key, each validated against its key's value type. */
public final class JobSettings {
    /** Longer durations are capped at this value, which is as good as unlimited. */
    private static final BigDecimal MAX_SECONDS =
            BigDecimal.valueOf(Duration.ofDays(365).toSeconds());

    private final Map<JobKey, Object> values = new EnumMap<>(JobKey.class);

    /** Parses and stores the text of a flag. A repeatable key accumulates its values. */
    public void add(JobKey key, String text) {
        switch (key.valueType()) {
            case PAIRS -> {
                String[] pair = text.split("=", 2);
                if (pair.length < 2 || pair[0].isBlank()) {
                    throw JobErrors.refused(key, " takes " + key.label() + ", not " + Words.quoted(text) + ".");
                }
                JobErrors.require(
                        !pairs(key).containsKey(pair[0].strip()), key, " gives " + pair[0].strip() + " twice.");
                setPair(key, pair[0].strip(), pair[1]);
            }
            case NAMES ->
                values.put(
                        key,
                        Stream.concat(
                                        list(key).stream(),
                                        Stream.of(text.split(",", -1)).map(String::strip))
                                .toList());
            case TEXTS, PATHS ->
                values.put(
                        key,
                        Stream.concat(list(key).stream(), Stream.of(parseSingleValue(key, text)))
                                .toList());
            default -> values.put(key, parseSingleValue(key, text));
        }
    }

    /** Sets one entry of a key that holds pairs. The value need not be text. */
    public void setPair(JobKey key, String name, @Nullable Object value) {
        Map<String, @Nullable Object> pairs = pairs(key);
        pairs.put(name, value);
        values.put(key, pairs);
    }

    private static Object parseSingleValue(JobKey key, String text) {
        String word = Words.lower(text.strip());
        Object value = switch (key.valueType()) {
            case SWITCH -> ValueText.parseServerText(word, Kind.BOOLEAN) instanceof Boolean truth ? truth : null;
            case CHOICE -> key.choices().contains(word) ? word : null;
            case NUMBER -> word.matches("\\d{1,18}") ? Long.valueOf(word) : null;
            case DECIMAL -> word.matches("\\d{1,18}(\\.\\d{1,9})?|\\.\\d{1,9}") ? new BigDecimal(word) : null;
            case PATH, PATHS -> text.isEmpty() || text.indexOf(0) >= 0 ? null : text;
            default -> text;
        };
        if (value == null) {
            throw JobErrors.refused(key, " takes " + describeExpectedValue(key) + ", not " + Words.quoted(text) + ".");
        }
        return value;
    }

    private static String describeExpectedValue(JobKey key) {
        return switch (key.valueType()) {
            case SWITCH -> "true or false";
            case CHOICE -> "one of " + String.join(", ", key.choices());
            case NUMBER -> "a whole number, 0 or more";
            case DECIMAL -> "a number" + (key.label().equals("SECONDS") ? " of seconds" : "") + ", such as 30 or 0.5";
            default -> "a file's name";
        };
    }

    /** Stores a list or mapping from a job file without parsing it. Its members need not be text. */
    public void put(JobKey key, Object value) {
        values.put(key, value);
    }

    /**
     * Copies the other settings' values for the wanted keys. Pairs are merged with the existing pairs instead of
     * replacing them all.
     */
    public void override(JobSettings other, Predicate<JobKey> wanted) {
        other.values.forEach((key, value) -> {
            if (wanted.test(key) && key.valueType() == JobKey.ValueType.PAIRS) {
                for (JobKey rival :
                        key == JobKey.MAP || key == JobKey.ARG ? List.of(JobKey.MAP, JobKey.ARG) : List.of(key)) {
                    Map<String, @Nullable Object> pairs = pairs(rival);
                    pairs.keySet().removeAll(other.pairs(key).keySet());
                    pairs.putAll(other.pairs(rival));
                    values.put(rival, pairs);
                }
            } else if (wanted.test(key)) {
                values.put(key, value);
            }
        });
    }

    public Map<JobKey, Object> all() {
        return Collections.unmodifiableMap(values);
    }

    public void remove(JobKey key) {
        values.remove(key);
    }

    public JobSettings copy() {
        JobSettings copy = new JobSettings();
        copy.values.putAll(values);
        return copy;
    }

    public boolean has(JobKey key) {
        return values.containsKey(key);
    }

    public boolean isOn(JobKey key) {
        return Boolean.TRUE.equals(values.get(key));
    }

    public @Nullable String text(JobKey key) {
        return (String) values.get(key);
    }

    public String text(JobKey key, String otherwise) {
        return requireNonNullElse(text(key), otherwise);
    }

    public @Nullable Long number(JobKey key) {
        return (Long) values.get(key);
    }

    /** Returns a number capped at {@code Integer.MAX_VALUE}, or null if the key is not set. */
    public @Nullable Integer cappedInt(JobKey key) {
        Long number = number(key);
        return number == null ? null : (int) Math.min(number, Integer.MAX_VALUE);
    }

    @Nullable
    BigDecimal decimal(JobKey key) {
        return (BigDecimal) values.get(key);
    }

    public @Nullable Duration seconds(JobKey key) {
        return values.get(key) instanceof BigDecimal seconds
                ? Duration.ofNanos(seconds.min(MAX_SECONDS).movePointRight(9).longValue())
                : null;
    }

    public @Nullable Path path(JobKey key) {
        String text = text(key);
        return text == null ? null : toPath(text);
    }

    public static Path toPath(String text) {
        try {
            return Path.of(text);
        } catch (InvalidPathException e) {
            throw JobErrors.refused(Words.quoted(text) + " is not a file name on this system: " + e.getReason() + ".");
        }
    }

    public List<String> list(JobKey key) {
        return values.get(key) instanceof List<?> items
                ? items.stream().map(String::valueOf).toList()
                : List.of();
    }

    public String[] array(JobKey key) {
        return list(key).toArray(String[]::new);
    }

    public Map<String, @Nullable Object> pairs(JobKey key) {
        Map<String, @Nullable Object> pairs = new LinkedHashMap<>();
        if (values.get(key) instanceof Map<?, ?> given) {
            given.forEach((name, value) -> pairs.put(String.valueOf(name), value));
        }
        return pairs;
    }

    /** Returns the settings as command-line arguments, with passwords removed. */
    private List<String> toArguments() {
        List<String> words = new ArrayList<>();
        values.forEach((key, value) -> {
            List<String> texts = switch (key.valueType()) {
                case SWITCH -> List.of();
                case PAIRS ->
                    pairs(key).entrySet().stream()
                            .map(pair -> pair.getKey() + "=" + ValueText.of(requireNonNullElse(pair.getValue(), "")))
                            .toList();
                case NAMES -> List.of(String.join(",", list(key)));
                case TEXTS, PATHS -> list(key);
                default ->
                    List.of(
                            key.label().equals("DB")
                                    ? Secrets.removeFromAddress(value.toString())
                                    : ValueText.of(value));
            };
            if (isOn(key)) {
                words.add(key.flag());
            }
            // A value that starts with a dash is joined with "=", because as a separate argument it would be taken for
            // a flag.
            texts.forEach(text -> words.addAll(
                    text.matches("(?s)-.+") ? List.of(key.flag() + "=" + text) : List.of(key.flag(), text)));
        });
        return words;
    }

    /** Returns a shell-quoted command line that has the given words followed by the settings as flags. */
    public String toShellCommand(String... head) {
        return Stream.concat(Stream.of(head).filter(word -> !word.isEmpty()), toArguments().stream())
                .map(Words::quoteForShell)
                .collect(joining(" "));
    }
}
