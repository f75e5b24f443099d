package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.server.Body;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.server.HttpServer;
import io.github.callpipe.internal.server.Limits;
import io.github.callpipe.internal.server.Site;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Resources;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Serves the workbench's page and the routes behind it. The routes are private to the page, and may change with it. */
public final class Workbench implements HttpServer.Page {
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "svg", "image/svg+xml", "js", "text/javascript");

    private interface Command {
        void run(String id, Asked asked) throws IOException;
    }

    private interface Answering {
        Object answer(Context context) throws IOException;
    }

    private final Site site;
    private final Runs runs;
    private final Uploads uploads = new Uploads();

    public Workbench(Site site) {
        this.site = site;
        this.runs = new Runs(site);
    }

    @Override
    public void addRoutes(RoutesConfig routes, UnaryOperator<Handler> guarded) {
        routes.get("/", context -> sendFile("index.html", context));
        routes.get("/workbench/page/{file}", context -> sendFile(context.pathParam("file"), context));
        UnaryOperator<Handler> worded = route -> guarded.apply(context -> {
            try {
                route.handle(context);
            } catch (CallpipeException e) {
                throw HttpProblem.of(e, PageWording.OF_FILE);
            } catch (BadValue e) {
                throw new HttpProblem(400, e.getMessage() + ".");
            }
        });
        Function<Answering, Handler> json =
                route -> worded.apply(context -> HttpServer.json(context, route.answer(context)));
        Function<Command, Handler> onRun = command -> json.apply(context -> {
            command.run(context.pathParam("id"), asked(context));
            return runs.view(context.pathParam("id"));
        });
        Forms forms = new Forms(site);
        routes.get("/workbench/routines", json.apply(context -> forms.all()));
        routes.post("/workbench/describe", json.apply(context -> forms.describe(asked(context))));
        routes.post("/workbench/check", json.apply(context -> forms.check(asked(context))));
        routes.post("/workbench/fields", json.apply(context -> forms.probe(work(context))));
        routes.post("/workbench/files", json.apply(uploads::add));
        routes.post("/workbench/read", json.apply(context -> Previews.ofFile(work(context))));
        routes.post("/workbench/preview", json.apply(context -> Previews.ofCalls(work(context), runs.store())));
        routes.post("/workbench/export", json.apply(context -> Exports.of(work(context))));
        routes.get("/workbench/runs", json.apply(context -> runs.recent()));
        routes.get("/workbench/runs/{id}", json.apply(context -> runs.view(context.pathParam("id"))));
        routes.post("/workbench/runs/{id}", onRun.apply((id, asked) -> runs.start(id, asked, uploads)));
        routes.post(
                "/workbench/runs/{id}/stop",
                onRun.apply((id, asked) -> runs.stop(id, asked.number("turn"), asked.isOn("at-once"))));
        routes.post(
                "/workbench/runs/{id}/resume",
                onRun.apply((id, asked) -> runs.resume(id, asked.number("turn"), Offer.Kind.of(asked.text("offer")))));
        routes.post("/workbench/runs/{id}/forget", json.apply(context -> {
            runs.forget(context.pathParam("id"));
            return Map.of();
        }));
        routes.get("/workbench/runs/{id}/{file}", worded.apply(this::download));
    }

    private void download(Context context) throws IOException {
        String name = context.pathParam("file");
        try (Upload file = runs.download(context.pathParam("id"), name, Map.of())) {
            context.contentType(
                            name.endsWith(".csv")
                                    ? "text/csv; charset=utf-8"
                                    : "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")
                    .header("Content-Disposition", "attachment; filename=" + name);
            file.input().transferTo(context.res().getOutputStream());
        }
    }

    private static void sendFile(String name, Context context) throws IOException {
        String type = TYPES.get(name.replaceFirst("^[a-z-]+\\.", ""));
        if (type == null || Workbench.class.getResource(name) == null) {
            throw new HttpProblem(404, "The workbench has no such file.");
        }
        HttpServer.send(context, type + "; charset=utf-8", Resources.text(Workbench.class, name));
    }

    private Work work(Context context) throws IOException {
        Asked asked = asked(context);
        return Work.of(asked, site, uploads.of(asked));
    }

    private static Asked asked(Context context) throws IOException {
        try (Body body = Body.read(context, Limits.BODY_BYTES, ".body")) {
            return Asked.of(JsonText.parse(Files.readString(requireNonNull(body.file()))));
        }
    }

    @Override
    public void close() {
        runs.close();
        uploads.close();
    }
}
