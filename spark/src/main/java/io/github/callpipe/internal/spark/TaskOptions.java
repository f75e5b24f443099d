package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.connect.Address;
import io.github.callpipe.internal.connect.Connector;
import io.github.callpipe.internal.connect.Drivers;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.routine.RoutineKind;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.value.Spelling;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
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
    private static final List<String> KEYS = List.of(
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

    Job job(Commit commit, boolean dryRun) {
        String fields = get("field");
        // The commas of a type's size set no fields apart.
        ResultSpec results = new ResultSpec(
                values.getOrDefault("result", ResultSpec.DEFAULT_NAME),
                get("result-type"),
                1,
                List.of(),
                fields == null ? null : FieldSpec.parse(List.of(fields.split("\\s*,(?![^(]*\\))\\s*", -1))),
                isOn("keep-empty"),
                isOn("unnest"),
                false);
        RoutineKind kind = Optional.ofNullable(checked("kind", "procedure|function"))
                .map(word -> RoutineKind.valueOf(word.toUpperCase(Locale.ROOT)))
                .orElse(null);
        String routine = requireNonNull(get("routine"));
        CallSpec call =
                new CallSpec(routine, kind, pairs("map"), new TreeMap<>(pairs("arg")), Map.of(), true, null, results);
        Policy policy = new Policy(
                commit,
                dryRun,
                count("batch").orElse(null),
                Policy.DEFAULT_RETRIES,
                count("timeout").map(Duration::ofSeconds).orElse(null),
                null,
                OnError.NONE,
                OnStop.CANCEL,
                null,
                false,
                1,
                null);
        return new Job(
                List.of(new Job.Named(routine, call)), Map.of(), policy, Range.ALL, false, Spelling.UNSAID, null);
    }

    Session open() {
        Address address = Address.parse(requireNonNull(get("url"))).as(get("user"), get("password"), System.getenv());
        return new Connector(address, new Drivers(List.of())).open(get("time-zone"));
    }

    /** A session that ends with the task. */
    Session openForTask() {
        Session session = open();
        TaskContext.get().addTaskCompletionListener((TaskCompletionListener) context -> session.close());
        return session;
    }
}
