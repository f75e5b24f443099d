package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Database;
import io.github.callpipe.Job;
import io.github.callpipe.Session;
import io.github.callpipe.Step;
import io.github.callpipe.internal.shared.Words;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** The user's options, which travel to the tasks. Nothing prints them, since they may hold a password. */
public final class TaskOptions implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final int DEFAULT_CONNECTIONS = 8;
    static final List<String> KEYS = List.of(
            "url",
            "user",
            "password",
            "time-zone",
            "routine",
            "kind",
            "result",
            "result-type",
            "field",
            "keep-empty",
            "unnest",
            "timeout",
            "batch",
            "connections",
            "repeatable",
            "run",
            "key");

    private final TreeMap<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    public TaskOptions(Map<String, String> given) {
        values.putAll(given);
        for (String key : values.keySet()) {
            if (!KEYS.contains(Words.lower(key)) && !key.matches("(?i)(map|arg)\\..+")) {
                throw new IllegalArgumentException("Callpipe has no option " + key + ". It has "
                        + String.join(", ", KEYS) + ", map.PARAM and arg.PARAM.");
            }
        }
        if (get("url") == null || get("routine") == null) {
            throw new IllegalArgumentException("Callpipe needs the options url and routine.");
        }
    }

    @Nullable
    String get(String key) {
        return values.get(key);
    }

    boolean isOn(String key) {
        return "true".equals(checked(key, "true|false"));
    }

    private @Nullable String checked(String key, String form) {
        String value = Optional.ofNullable(get(key)).map(Words::lower).orElse(null);
        if (value != null && !value.matches(form)) {
            throw new IllegalArgumentException("The option " + key + " cannot be " + Words.quoted(value) + ".");
        }
        return value;
    }

    private Optional<Integer> count(String key) {
        return Optional.ofNullable(checked(key, "[1-9]\\d{0,8}")).map(Integer::valueOf);
    }

    /** A partition takes a connection, so there may be no more of them than the cap. */
    Dataset<Row> capped(Dataset<Row> rows) {
        return rows.coalesce(count("connections").orElse(DEFAULT_CONNECTIONS));
    }

    private Map<String, String> pairs(String prefix) {
        Map<String, String> pairs = new TreeMap<>();
        values.subMap(prefix + ".", prefix + "/")
                .forEach((key, value) -> pairs.put(key.substring(prefix.length() + 1), value));
        return pairs;
    }

    Job job() {
        Step.OfCall step = Step.call(requireNonNull(get("routine")));
        for (Map.Entry<String, String> pair : pairs("map").entrySet()) {
            step = step.map(pair.getKey(), pair.getValue());
        }
        for (Map.Entry<String, String> pair : pairs("arg").entrySet()) {
            step = step.arg(pair.getKey(), pair.getValue());
        }
        String kind = checked("kind", "procedure|function");
        step = kind == null ? step : kind.equals("function") ? step.function() : step.procedure();
        step = Optional.ofNullable(get("result")).map(step::result).orElse(step);
        step = Optional.ofNullable(get("result-type")).map(step::resultType).orElse(step);
        // The commas of a type's size set no fields apart.
        step = Optional.ofNullable(get("field"))
                .map(fields -> fields.split("\\s*,(?![^(]*\\))\\s*", -1))
                .map(step::fields)
                .orElse(step);
        step = isOn("keep-empty") ? step.keepEmpty() : step;
        Job job = Job.of(isOn("unnest") ? step.unnest() : step);
        job = count("batch").map(job::batch).orElse(job);
        return count("timeout").map(Duration::ofSeconds).map(job::timeout).orElse(job);
    }

    Session open() {
        Database database = Database.at(requireNonNull(get("url")));
        database = Optional.ofNullable(get("user")).map(database::user).orElse(database);
        database = Optional.ofNullable(get("password"))
                .map(database::password)
                .orElse(database.defaultPassword(System.getenv("CALLPIPE_PASSWORD")));
        return Callpipe.on(database).timeZone(get("time-zone")).open();
    }

    /** A session that ends with the task. */
    Session openForTask() {
        Session session = open();
        TaskContext.get().addTaskCompletionListener((TaskCompletionListener) context -> session.close());
        return session;
    }
}
