package io.github.callpipe.internal.server;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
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
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.QuotedQualityCSV;

/** The routes that call a routine or run a job. */
final class Calls {
    static final List<Key> OF_ROUTINES =
            List.of(Key.RESULT, Key.NEST, Key.RESULT_SET, Key.KEEP_EMPTY, Key.UNNEST, Key.KIND, Key.DRY_RUN);
    static final List<Key> OF_JOBS = List.of(Key.DRY_RUN);

    /** A larger body is not read twice to see whether it has only one row. */
    private static final int SMALL_BODY = 1 << 20;

    /** Lends a session to a request's work. */
    private interface Lender {
        Boolean lend(Pool.Use<Boolean> use) throws IOException;
    }

    private final Site site;
    private final ScheduledExecutorService timer;
    private final Listener log;
    private final Memory memory = new Memory(Runtime.getRuntime().maxMemory());

    Calls(Site site, ScheduledExecutorService timer, Listener terminal) {
        this.site = site;
        this.timer = timer;
        // Notes would be the same for each request.
        this.log = new Listener() {
            @Override
            public void notice(long row, String text) {
                terminal.notice(row, text);
            }
        };
    }

    /** Adds the query's parameters to the settings. */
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
        Settings settings = query(context, OF_ROUTINES, site.defaults());
        run(
                context,
                site.call(name, settings),
                false,
                use -> site.exposed(session -> {
                    Site.find(session, name, Jobs.kind(settings));
                    return use.of(session);
                }));
    }

    void job(Context context) throws IOException {
        Planner.Plan plan = site.job(context.pathParam("name"));
        run(context, plan, query(context, OF_JOBS, new Settings()).isOn(Key.DRY_RUN), site.pool(plan.database())::use);
    }

    private void run(Context context, Planner.Plan plan, boolean dryRun, Lender lender) throws IOException {
        Answer answer = new Answer(wantsCsv(context) ? Format.CSV : Format.JSON);
        Memory.Share share = () -> {};
        try (Body body = Body.read(context, Limits.BODY_BYTES, ".body")) {
            share = memory.take(body.size());
            try (Source rows = body.size() == 0 ? null : body.rows(reading(context), "the body", note -> {});
                    Hangup hangup = new Hangup(context, timer)) {
                boolean undone = dryRun || plan.settings().isOn(Key.DRY_RUN);
                String key = undone ? null : context.header("Idempotency-Key");
                // A routine that commits by itself cannot be part of a longer transaction, but can be called once.
                Job whole = key == null && isOneCall(context, body)
                        ? Site.forRequest(plan).commitAuto()
                        : Site.forRequest(plan).commitAtEnd();
                Supplier<Run> runs = () -> {
                    Run run = hangup.watch(plan.database().newRun(undone ? whole.dryRun() : whole))
                            .to(answer)
                            .listener(log);
                    Optional.ofNullable(rows).ifPresent(run::from);
                    return key == null ? run : run.idempotencyKey(key, request(context, body));
                };
                boolean repeated = lender.lend(session -> execute(runs, session, answer));
                if (repeated) {
                    context.header("Idempotent-Replayed", "true");
                }
            }
            answer.send(context);
        } finally {
            answer.discard();
            share.close();
        }
    }

    /** @return whether the answer is that of an earlier request */
    private static boolean execute(Supplier<Run> runs, Session session, Answer answer) {
        try {
            return runs.get().on(session).execute().isReplay();
        } catch (CallpipeException e) {
            if (answer.wasTooLarge()) {
                throw new HttpProblem(
                        413,
                        "The answer is larger than the " + (Limits.KEPT_BYTES >> 20)
                                + " MiB that are kept for an Idempotency-Key. Nothing is committed.");
            } else if (e.code() != CallpipeException.Code.OVERTAKEN) {
                throw e;
            }
            // A twin of this request has committed first, so this finds its answer.
            return runs.get().on(session).execute().isReplay();
        }
    }

    /** What tells a request from another. Stored keys hold a digest of this. */
    private static String request(Context context, Body body) {
        return JsonText.of(List.of(
                context.path(),
                new TreeMap<>(context.queryParamMap()),
                reading(context).format().name(),
                body.digest()));
    }

    private static boolean isOneCall(Context context, Body body) throws IOException {
        if (body.size() > SMALL_BODY || !context.path().startsWith("/routines/")) {
            return false;
        }
        try (Source rows = body.size() == 0 ? null : body.rows(reading(context), "the body", note -> {})) {
            return rows == null || rows.next() == null || rows.next() == null;
        } catch (IOException e) {
            return false;
        }
    }

    private static Reading reading(Context context) {
        String type = Words.lower(requireNonNullElse(context.contentType(), ""));
        Matcher charset = Pattern.compile("charset=\"?([\\w.:-]+)").matcher(type);
        try {
            return new Reading(
                    type.startsWith("text/csv") ? Format.CSV : Format.JSON,
                    charset.find() ? Charset.forName(charset.group(1)) : StandardCharsets.UTF_8,
                    null,
                    null,
                    Set.of(),
                    null);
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
