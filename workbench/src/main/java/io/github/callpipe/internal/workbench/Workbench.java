package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.server.HttpServer;
import io.github.callpipe.internal.server.RequestBody;
import io.github.callpipe.internal.server.ServedCatalog;
import io.github.callpipe.internal.server.ServerLimits;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Serves the workbench's page and the routes behind it. The routes are private to the page, and may change with it. */
public final class Workbench implements HttpServer.BrowserUi {
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "svg", "image/svg+xml", "js", "text/javascript");

    private interface RunCommandHandler {
        void run(String id, JsonObjectView jsonObjectView) throws IOException;
    }

    private interface JsonRouteHandler {
        Object answer(Context context) throws IOException;
    }

    private final ServedCatalog servedCatalog;
    private final WorkbenchRunManager workbenchRunManager;
    private final RecentUploads recentUploads = new RecentUploads();

    public Workbench(ServedCatalog servedCatalog) {
        this.servedCatalog = servedCatalog;
        this.workbenchRunManager = new WorkbenchRunManager(servedCatalog);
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
            } catch (BadValueException e) {
                throw new HttpProblem(400, e.getMessage() + ".");
            }
        });
        Function<JsonRouteHandler, Handler> json =
                route -> worded.apply(context -> HttpServer.sendJson(context, route.answer(context)));
        Function<RunCommandHandler, Handler> onRun = command -> json.apply(context -> {
            command.run(context.pathParam("id"), readJsonBody(context));
            return workbenchRunManager.view(context.pathParam("id"));
        });
        WorkbenchForms workbenchForms = new WorkbenchForms(servedCatalog);
        routes.get("/workbench/routines", json.apply(context -> workbenchForms.listTargets()));
        routes.post("/workbench/describe", json.apply(context -> workbenchForms.describe(readJsonBody(context))));
        routes.post("/workbench/check", json.apply(context -> workbenchForms.validateValues(readJsonBody(context))));
        routes.post("/workbench/fields", json.apply(context -> workbenchForms.probe(readRequest(context))));
        routes.post("/workbench/files", json.apply(recentUploads::add));
        routes.post("/workbench/read", json.apply(context -> Previews.ofFile(readRequest(context))));
        routes.post(
                "/workbench/preview",
                json.apply(context -> Previews.ofCalls(readRequest(context), workbenchRunManager.store())));
        routes.post("/workbench/export", json.apply(context -> Exports.of(readRequest(context))));
        routes.get("/workbench/runs", json.apply(context -> workbenchRunManager.recent()));
        routes.get("/workbench/runs/{id}", json.apply(context -> workbenchRunManager.view(context.pathParam("id"))));
        routes.post(
                "/workbench/runs/{id}",
                onRun.apply((id, jsonObjectView) -> workbenchRunManager.start(id, jsonObjectView, recentUploads)));
        routes.post(
                "/workbench/runs/{id}/stop",
                onRun.apply((id, jsonObjectView) ->
                        workbenchRunManager.stop(id, jsonObjectView.number("turn"), jsonObjectView.isOn("at-once"))));
        routes.post(
                "/workbench/runs/{id}/resume",
                onRun.apply((id, jsonObjectView) -> workbenchRunManager.resume(
                        id, jsonObjectView.number("turn"), ResumeOption.ResumeKind.of(jsonObjectView.text("offer")))));
        routes.post("/workbench/runs/{id}/forget", json.apply(context -> {
            workbenchRunManager.forget(context.pathParam("id"));
            return Map.of();
        }));
        routes.get("/workbench/runs/{id}/{file}", worded.apply(this::download));
    }

    private void download(Context context) throws IOException {
        String name = context.pathParam("file");
        try (Upload file = workbenchRunManager.download(context.pathParam("id"), name, Map.of())) {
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
        HttpServer.send(context, type + "; charset=utf-8", SqlResources.load(Workbench.class, name));
    }

    private WorkbenchRequest readRequest(Context context) throws IOException {
        JsonObjectView jsonObjectView = readJsonBody(context);
        return WorkbenchRequest.of(jsonObjectView, servedCatalog, recentUploads.namedBy(jsonObjectView));
    }

    private static JsonObjectView readJsonBody(Context context) throws IOException {
        try (RequestBody body = RequestBody.read(context, ServerLimits.MAX_BODY_BYTES, ".body")) {
            return JsonObjectView.of(JsonText.parse(Files.readString(requireNonNull(body.file()))));
        }
    }

    @Override
    public void close() {
        workbenchRunManager.close();
        recentUploads.close();
    }
}
