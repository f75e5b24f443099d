package io.github.callpipe.internal.server;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Run;
import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.config.Descriptions;
import io.github.callpipe.internal.config.JobText;
import io.github.callpipe.internal.config.Jobs;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Planner;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.formats.Format;
import io.github.callpipe.internal.formats.Reading;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Resources;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.io.InputRow;
import io.github.callpipe.io.Source;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The workbench's page, and the routes behind it. Those are the page's own, and may change with it. */
final class Workbench implements AutoCloseable {
    private static final Map<String, String> FILES = Map.of(
            "index.html",
            "text/html",
            "style.css",
            "text/css",
            "icon.svg",
            "image/svg+xml",
            "app.js",
            "text/javascript",
            "common.js",
            "text/javascript",
            "form.js",
            "text/javascript",
            "run.js",
            "text/javascript");

    /** What the page may set. None of these names a file, SQL or a connection. */
    static final List<Key> KEYS = List.of(
            Key.KIND,
            Key.MAP,
            Key.ARG,
            Key.RESULT,
            Key.RESULT_TYPE,
            Key.FIELD,
            Key.KEEP_EMPTY,
            Key.RESULT_SET,
            Key.COMMIT,
            Key.TIMEOUT,
            Key.ON_STOP,
            Key.DRY_RUN,
            Key.SPREADSHEET_SAFE,
            Key.LOCALE);

    private static final int PREVIEW_ROWS = 5;

    /** @param name the file's own, on the user's machine */
    private record Upload(String name, Body body) implements AutoCloseable {
        Source rows(Notes notes) {
            return body.rows(Reading.of(requireNonNullElse(Format.of(name), Format.CSV)), name, notes);
        }

        @Override
        public void close() throws IOException {
            body.close();
        }
    }

    /** What the page asks to have run. */
    private record Work(
            String routine, Settings settings, @Nullable Upload upload, boolean rejects) {}

    private final Site site;
    private final Shelf<Upload> uploads = new Shelf<>("file", upload -> true);
    private final Shelf<Trial> trials = new Shelf<>("run", Trial::isOver);

    Workbench(Site site) {
        this.site = site;
    }

    void addRoutes(RoutesConfig routes, UnaryOperator<Handler> guarded) {
        FILES.forEach((name, type) -> routes.get(
                name.equals("index.html") ? "/" : "/workbench/" + name,
                context -> HttpServer.send(
                        context, type + "; charset=utf-8", Resources.text(Workbench.class, "workbench/" + name))));
        routes.get("/workbench/routines", guarded.apply(this::routines));
        routes.post("/workbench/describe", guarded.apply(this::describe));
        routes.post("/workbench/files", guarded.apply(this::upload));
        routes.post("/workbench/export", guarded.apply(this::export));
        routes.post("/workbench/runs", guarded.apply(this::start));
        routes.get(
                "/workbench/runs/{id}",
                guarded.apply(context -> HttpServer.json(context, trial(context).state())));
        routes.post(
                "/workbench/runs/{id}/stop",
                guarded.apply(context -> HttpServer.json(context, trial(context).stop())));
        routes.get(
                "/workbench/runs/{id}/{table}",
                guarded.apply(context -> trial(context).download(context.pathParam("table"), context)));
    }

    private Trial trial(Context context) {
        return trials.get(context.pathParam("id"));
    }

    private void routines(Context context) throws IOException {
        List<Routine> all = site.exposed(session -> session.catalog().routines());
        Map<List<String>, Long> namesakes =
                all.stream().collect(Collectors.groupingBy(Routine::path, Collectors.counting()));
        Map<String, Long> alike = all.stream()
                .collect(Collectors.groupingBy(routine -> Words.lower(routine.qualifiedName()), Collectors.counting()));
        HttpServer.json(
                context,
                all.stream()
                        .map(routine -> {
                            Map<String, @Nullable Object> brief = Descriptions.brief(routine);
                            brief.put(
                                    "id",
                                    alike.getOrDefault(Words.lower(routine.qualifiedName()), 0L) == 1
                                            ? routine.qualifiedName()
                                            : routine.exactName(namesakes.getOrDefault(routine.path(), 0L) > 1));
                            return brief;
                        })
                        .toList());
    }

    private static Map<?, ?> asked(Context context) throws IOException {
        try (Body body = Body.read(context, Limits.BODY_BYTES, ".body")) {
            if (JsonText.parse(Files.readString(requireNonNull(body.file()))) instanceof Map<?, ?> object) {
                return object;
            }
        } catch (BadValue e) {
            throw new HttpProblem(400, e.getMessage());
        }
        throw new HttpProblem(400, "The body must be a JSON object.");
    }

    private Work work(Map<?, ?> asked) {
        Settings settings = site.defaults();
        for (Key key : KEYS) {
            Object given = asked.get(key.word());
            if (given != null) {
                (given instanceof List<?> items ? items : List.of(given))
                        .forEach(item -> settings.add(key, String.valueOf(item)));
            }
        }
        Upload upload = asked.get("file") instanceof String id ? uploads.get(id) : null;
        return new Work(
                String.valueOf(asked.get("routine")),
                settings,
                upload,
                upload != null && Objects.equals(asked.get("rejects"), true));
    }

    /** With the field that each parameter would take, and if asked, with a probe. */
    private void describe(Context context) throws IOException {
        Map<?, ?> asked = asked(context);
        Work work = work(asked);
        List<String> fields = asked.get("fields") instanceof List<?> names
                ? names.stream().map(String::valueOf).toList()
                : List.of();
        HttpServer.json(context, site.exposed(session -> {
            Description known = session.catalog()
                    .describe(Site.find(session, work.routine(), Jobs.kind(work.settings()))
                            .get(0));
            Map<String, @Nullable Object> full = Descriptions.full(
                    Objects.equals(asked.get("probe"), true) && !known.complete()
                            ? session.catalog().probe(known.routine())
                            : known);
            full.put("probe_warning", "This " + Descriptions.probeWarning(known));
            full.put(
                    "scalar",
                    known.routine().returns() != null
                            && Field.names(known.routine().columns()).equals(List.of(Routine.SCALAR_COLUMN)));
            full.put(
                    "matches",
                    known.routine().parameters().stream()
                            .map(parameter -> NameMatch.best(parameter.name(), fields))
                            .map(best -> best.size() == 1 ? fields.get(best.get(0)) : null)
                            .toList());
            return full;
        }));
    }

    private void upload(Context context) throws IOException {
        String name =
                requireNonNullElse(context.queryParam("name"), "input.csv").replaceFirst("(?s).*[/\\\\]", "");
        Upload upload = new Upload(
                name, Body.read(context, Limits.UPLOAD_BYTES, Words.lower(name).endsWith(".gz") ? ".gz" : ".upload"));
        String id = uploads.add(upload);
        List<String> notes = new ArrayList<>();
        try (Source source = upload.rows(note -> notes.add(note.in(HttpWording.PAGE)))) {
            List<Object> rows = new ArrayList<>();
            for (InputRow row = source.next(); row != null; row = rows.size() < PREVIEW_ROWS ? source.next() : null) {
                rows.add(Preview.texts(source.fields(), row.values()));
            }
            HttpServer.json(
                    context,
                    Map.of(
                            "id",
                            id,
                            "name",
                            name,
                            "fields",
                            Field.names(source.fields()),
                            "rows",
                            rows,
                            "notes",
                            notes));
        } catch (IOException e) {
            throw new HttpProblem(
                    400,
                    "Cannot read " + name + ": " + Text.of(Text.cause(e), ".").in(HttpWording.PAGE));
        }
    }

    private void export(Context context) throws IOException {
        Work work = work(asked(context));
        Settings settings = work.settings();
        if (work.upload() != null) {
            settings.add(Key.IN, work.upload().name());
            settings.add(
                    Key.OUT, work.upload().name().equalsIgnoreCase("results.csv") ? "results-2.csv" : "results.csv");
        }
        if (work.rejects()) {
            settings.add(
                    Key.REJECTS,
                    settings.list(Key.IN).stream().anyMatch("rejects.csv"::equalsIgnoreCase)
                            ? "rejects-2.csv"
                            : "rejects.csv");
        }
        HttpServer.json(
                context,
                Map.of(
                        "command",
                        settings.command("callpipe", "call", work.routine()),
                        "job",
                        JobText.ofStep("call", work.routine(), settings).yaml()));
    }

    private void start(Context context) throws IOException {
        Work work = work(asked(context));
        Planner.Plan plan = site.call(work.routine(), work.settings());
        Run run = plan.database().newRun(plan.job());
        Upload upload = work.upload();
        Trial trial = new Trial(run, work.settings().isOn(Key.SPREADSHEET_SAFE), work.rejects());
        String id = trials.add(trial);
        trial.start(site, upload == null ? null : upload::rows);
        HttpServer.json(context, Map.of("id", id));
    }

    @Override
    public void close() {
        trials.close();
        uploads.close();
    }
}
