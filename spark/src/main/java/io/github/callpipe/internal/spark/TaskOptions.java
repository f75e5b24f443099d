package io.github.callpipe.internal.spark;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Database;
import io.github.callpipe.Job;
import io.github.callpipe.Session;
import io.github.callpipe.Step;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.jobfile.DistributedJob;
import io.github.callpipe.internal.message.Words;
import java.io.Serializable;
import java.sql.Driver;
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

/**
 * The user's options, which are serialized to the tasks. They are never printed, because they may contain a password.
 */
public final class TaskOptions implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final int DEFAULT_CONNECTIONS = 8;
    static final List<String> KEYS = List.of(
            "url",
            "user",
            "password",
            "time-zone",
            "driver",
            "routine",
            "job",
            "kind",
            "default",
            "result",
            "result-type",
            "field",
            "keep-empty",
            "unnest",
            "timeout",
            "batch",
            "connections",
            "repeatable",
            "rejects",
            "run",
            "key");

    private final TreeMap<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    private final @Nullable DistributedJob job;

    /** This constructor runs on the driver, and reads the job file there. */
    public TaskOptions(Map<String, String> given) {
        values.putAll(given);
        for (String key : values.keySet()) {
            if (!KEYS.contains(Words.lower(key)) && !key.matches("(?i)(map|arg|var)\\..+")) {
                throw new IllegalArgumentException("Callpipe has no option " + key + ". It has "
                        + String.join(", ", KEYS) + ", map.PARAM, arg.PARAM and var.NAME.");
            }
        }
        String file = get("job");
        if (get("url") == null || (get("routine") == null) == (file == null)) {
            throw new IllegalArgumentException("Callpipe needs the option url, and either routine or job.");
        }
        for (String key : values.keySet()) {
            if (file != null
                    && key.matches("(?i)kind|default|result|result-type|field|keep-empty|unnest|(map|arg)\\..+")) {
                throw new IllegalArgumentException(
                        "The option " + key + " is for a routine. In a job, give it to the step.");
            }
        }
        this.job = file == null
                ? null
                : ChunkRunner.withSparkErrors(
                        () -> DistributedJob.read(file, optionsWithPrefix("var"), System.getenv()));
    }

    @Nullable
    String get(String key) {
        return values.get(key);
    }

    boolean isOn(String key) {
        return "true".equals(getValidated(key, "true|false"));
    }

    private @Nullable String getValidated(String key, String form) {
        String value = Optional.ofNullable(get(key)).map(Words::lower).orElse(null);
        if (value != null && !value.matches(form)) {
            throw new IllegalArgumentException("The option " + key + " cannot be " + Words.quoted(value) + ".");
        }
        return value;
    }

    private Optional<Integer> getPositiveInt(String key) {
        return Optional.ofNullable(getValidated(key, "[1-9]\\d{0,8}")).map(Integer::valueOf);
    }

    /** Each partition uses one connection, so the number of partitions must not exceed the connection limit. */
    Dataset<Row> limitPartitions(Dataset<Row> rows) {
        return rows.coalesce(getPositiveInt("connections").orElse(DEFAULT_CONNECTIONS));
    }

    private Map<String, String> optionsWithPrefix(String prefix) {
        Map<String, String> pairs = new TreeMap<>();
        values.subMap(prefix + ".", prefix + "/")
                .forEach((key, value) -> pairs.put(key.substring(prefix.length() + 1), value));
        return pairs;
    }

    /** Returns the name of the column that the parameter takes, possibly with a different spelling. */
    String columnOf(String parameter) {
        return optionsWithPrefix("map").entrySet().stream()
                .filter(pair -> !NameMatch.bestMatches(pair.getKey(), List.of(parameter))
                        .isEmpty())
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(parameter);
    }

    Job job(Session session) {
        return withBatchAndTimeout(job == null ? Job.of(callStep()) : job.jobFor(session));
    }

    /** Runs the after-open hook, and returns a job for all chunks of a task that does not run the hook again. */
    Job jobAfterOpenHook(Session session) {
        return job == null
                ? job(session)
                : withBatchAndTimeout(ChunkRunner.withSparkErrors(() -> job.initializeSessionAndGetJob(session)));
    }

    private Job withBatchAndTimeout(Job given) {
        Job made = getPositiveInt("batch").map(given::batch).orElse(given);
        return getPositiveInt("timeout")
                .map(Duration::ofSeconds)
                .map(made::timeout)
                .orElse(made);
    }

    private Step callStep() {
        Step.OfCall step = Step.call(requireNonNull(get("routine")));
        for (Map.Entry<String, String> pair : optionsWithPrefix("map").entrySet()) {
            step = step.map(pair.getKey(), pair.getValue());
        }
        for (Map.Entry<String, String> pair : optionsWithPrefix("arg").entrySet()) {
            step = step.arg(pair.getKey(), pair.getValue());
        }
        for (String parameter : get("default") == null
                ? new String[0]
                : requireNonNull(get("default")).split("\\s*,\\s*", -1)) {
            step = step.useDefault(parameter);
        }
        String kind = getValidated("kind", "procedure|function");
        step = kind == null ? step : kind.equals("function") ? step.function() : step.procedure();
        step = Optional.ofNullable(get("result")).map(step::result).orElse(step);
        step = Optional.ofNullable(get("result-type")).map(step::resultType).orElse(step);
        // Commas inside a type's size do not separate fields.
        step = Optional.ofNullable(get("field"))
                .map(fields -> fields.split("\\s*,(?![^(]*\\))\\s*", -1))
                .map(step::fields)
                .orElse(step);
        step = isOn("keep-empty") ? step.keepEmpty() : step;
        return isOn("unnest") ? step.unnest() : step;
    }

    /** Spark's class loader is used because it also sees the jars that were added after Callpipe's. */
    private static Driver loadDriver(String name) {
        try {
            return Class.forName(name, true, Thread.currentThread().getContextClassLoader())
                    .asSubclass(Driver.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException | ClassCastException e) {
            throw new IllegalArgumentException(
                    "The option driver names " + name
                            + ", which is no JDBC driver that Spark has. Add its jar with --jars or spark.jars.",
                    e);
        }
    }

    Session open() {
        Database database = Database.at(requireNonNull(get("url")));
        database = Optional.ofNullable(get("driver"))
                .map(TaskOptions::loadDriver)
                .map(database::driver)
                .orElse(database);
        database = Optional.ofNullable(get("user")).map(database::user).orElse(database);
        database = Optional.ofNullable(get("password"))
                .map(database::password)
                .orElse(database.defaultPassword(System.getenv("CALLPIPE_PASSWORD")));
        return Callpipe.on(database).timeZone(get("time-zone")).open();
    }

    /** Opens a session that is closed when the task ends. */
    Session openForTask() {
        Session session = open();
        TaskContext.get().addTaskCompletionListener((TaskCompletionListener) context -> session.close());
        return session;
    }
}
