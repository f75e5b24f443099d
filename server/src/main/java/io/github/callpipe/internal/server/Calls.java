package io.github.callpipe.internal.server;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.Summary;
import io.github.callpipe.internal.config.Jobs;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Planner;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.Reading;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Source;
import io.javalin.http.Context;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.QuotedQualityCSV;
import org.jspecify.annotations.Nullable;

/** Handles the routes that call a routine or run a job. */
final class Calls {
    static final List<Key> OF_ROUTINES = List.of(
            Key.DEFAULT, Key.RESULT, Key.NEST, Key.RESULT_SET, Key.KEEP_EMPTY, Key.UNNEST, Key.KIND, Key.DRY_RUN);
    static final List<Key> OF_JOBS = List.of(Key.DRY_RUN);

    /** A larger body is not parsed a second time to check whether it has only one row. */
    private static final int SMALL_BODY = 1 << 20;

    private static final int TRIES = 3;
    private static final Pattern CHARSET = Pattern.compile("charset=\"?([\\w.:-]+)");

    /**
     * The job that a request runs.
     *
     * @param isFixed whether the same URL means the same job for the next request
     * @param look refuses a job that cannot be found, before the job is prepared
     */
    private record Target(Planner.Plan plan, boolean dryRun, boolean isFixed, Lender lender, Consumer<Session> look) {}

    /** Lends a database session to a request. */
    private interface Lender {
        Boolean lend(Pool.Use<Boolean> use) throws IOException;
    }

    /** The parts of a request that determine its job: the route, the query string and whether it is a single call. */
    private record Asked(String path, @Nullable String query, boolean oneCall) {}

    private final Recent<Asked, Planner.Plan> plans = new Recent<>();
    private final Recent<Asked, PreparedJob> prepared = new Recent<>();
    private final Site site;
    private final ScheduledExecutorService timer;
    private final Listener log;
    private final Metrics metrics;
    private final Memory memory = new Memory(Runtime.getRuntime().maxMemory());

    Calls(Site site, ScheduledExecutorService timer, Listener terminal, Metrics metrics) {
        this.site = site;
        this.metrics = metrics;
        this.timer = timer;
        // Only notices are logged, because notes would be the same for every request.
        this.log = new Listener() {
            @Override
            public void notice(long row, String text) {
                terminal.notice(row, text);
            }
        };
    }

    /** Adds the request's query parameters to the settings, and refuses any that is not allowed. */
    static Settings query(Context context, List<Key> allowed, Settings settings) {
        context.queryParamMap().forEach((name, values) -> {
            Key key = allowed.stream()
                    .filter(one -> one.word().equals(name))
                    .findFirst()
                    .orElseThrow(() -> new HttpProblem(
                            400,
                            "There is no query parameter " + Words.quoted(name) + ". This route takes "
                                    + (allowed.isEmpty()
                                            ? "none"
                                            : allowed.stream().map(Key::word).collect(joining(", ")))
                                    + "."));
            (values.isEmpty() ? List.of("") : values)
                    .forEach(value ->
                            settings.add(key, key.form() == Key.Form.SWITCH && value.isEmpty() ? "true" : value));
        });
        return settings;
    }

    void routine(Context context) throws IOException {
        String name = context.pathParam("name");
        Planner.Plan plan = plans.get(
                new Asked(context.path(), context.queryString(), false),
                () -> site.call(name, query(context, OF_ROUTINES, site.defaults())));
        run(
                context,
                new Target(
                        plan,
                        false,
                        true,
                        site::exposed,
                        session -> Site.find(session, name, Jobs.kind(query(context, OF_ROUTINES, site.defaults())))));
    }

    void job(Context context) throws IOException {
        String name = context.pathParam("name");
        Planner.Plan plan = site.isFixed(name)
                ? plans.get(new Asked(context.path(), null, false), () -> site.job(name))
                : site.job(name);
        run(
                context,
                new Target(
                        plan,
                        query(context, OF_JOBS, new Settings()).isOn(Key.DRY_RUN),
                        site.isFixed(name),
                        site.pool(plan.database())::use,
                        session -> {}));
    }

    private void run(Context context, Target target) throws IOException {
        Answer answer = new Answer(wantsCsv(context) ? Format.CSV : Format.JSON);
        Memory.Share share = () -> {};
        try (Body body = Body.read(context, Limits.BODY_BYTES, null)) {
            share = memory.take(body.size());
            boolean undone = target.dryRun() || target.plan().settings().isOn(Key.DRY_RUN);
            String key = undone ? null : context.header("Idempotency-Key");
            Reading reading = reading(context);
            // A routine that commits internally cannot be part of a longer transaction, but can run as a single call.
            Asked asked =
                    new Asked(context.path(), context.queryString(), isOneCall(context, body, reading) && key == null);
            Supplier<Job> job = () -> {
                Job whole = asked.oneCall()
                        ? Site.forRequest(target.plan()).job().commitAuto()
                        : Site.forRequest(target.plan()).job().commitAtEnd();
                return undone ? whole.dryRun() : whole;
            };
            try (Hangup hangup = new Hangup(context, timer)) {
                Pool.Use<Boolean> attempt = session -> {
                    Run run = !target.isFixed()
                            ? target.plan().database().newRun(job.get())
                            : prepared.get(asked, () -> {
                                        target.look().accept(session);
                                        return session.prepareChecked(job.get());
                                    })
                                    .newRun();
                    try (Source rows = rows(body, reading)) {
                        Optional.ofNullable(rows).ifPresent(run::from);
                        hangup.watch(run).on(session).to(answer).listener(log);
                        Summary summary =
                                (key == null ? run : run.idempotencyKey(key, request(context, body))).execute();
                        if (!undone) {
                            metrics.committed(summary);
                        }
                        return summary.isReplay();
                    }
                };
                if (execute(target.lender(), attempt, asked, answer)) {
                    context.header("Idempotent-Replayed", "true");
                }
            }
            answer.send(context);
        } finally {
            answer.discard();
            share.close();
        }
    }

    private static @Nullable Source rows(Body body, Reading reading) {
        return body.size() == 0 ? null : body.rows(reading, "the body", note -> {});
    }

    /** Runs the request with retries, and returns whether the response was replayed from an earlier request. */
    private boolean execute(Lender lender, Pool.Use<Boolean> attempt, Asked asked, Answer answer) throws IOException {
        for (int tries = 1; ; tries++) {
            try {
                return lender.lend(attempt);
            } catch (CallpipeException e) {
                if (answer.wasTooLarge()) {
                    metrics.failed(e);
                    throw new HttpProblem(
                            413,
                            "The answer is larger than the " + (Limits.KEPT_BYTES >> 20)
                                    + " MiB that are kept for an Idempotency-Key. Nothing is committed.");
                } else if (e.isRefused()) {
                    prepared.forget(asked);
                }
                // If a duplicate of this request committed first, the next attempt finds its stored response.
                if (tries == TRIES
                        || (e.code() != CallpipeException.Code.OVERTAKEN
                                && e.code() != CallpipeException.Code.ROUTINE_CHANGED)) {
                    metrics.failed(e);
                    throw e;
                }
            }
        }
    }

    /** Returns the text that identifies a request. A stored idempotency key holds a digest of this text. */
    private static String request(Context context, Body body) {
        return JsonText.of(List.of(
                context.path(),
                new TreeMap<>(context.queryParamMap()),
                requireNonNull(reading(context).format()).name(),
                body.digest().get()));
    }

    private static boolean isOneCall(Context context, Body body, Reading reading) throws IOException {
        if (body.size() > SMALL_BODY || !context.path().startsWith("/routines/")) {
            return false;
        }
        try (Source rows = rows(body, reading)) {
            return rows == null || rows.next() == null || rows.next() == null;
        } catch (IOException e) {
            return false;
        }
    }

    private static Reading reading(Context context) {
        String type = Words.lower(requireNonNullElse(context.contentType(), ""));
        Matcher charset = CHARSET.matcher(type);
        try {
            return Reading.of(
                    type.startsWith("text/csv") ? Format.CSV : Format.JSON,
                    charset.find() ? Charset.forName(charset.group(1)) : StandardCharsets.UTF_8);
        } catch (IllegalArgumentException e) {
            throw new HttpProblem(400, "The body's character set is unknown. Send UTF-8.");
        }
    }

    private static boolean wantsCsv(Context context) {
        QuotedQualityCSV accepted = new QuotedQualityCSV();
        accepted.addValue(requireNonNullElse(context.header("Accept"), ""));
        return accepted.getValues().stream()
                .map(Words::lower)
                .filter(type -> type.startsWith("text/csv") || type.startsWith("application/json"))
                .findFirst()
                .orElse("")
                .startsWith("text/csv");
    }
}
