package io.github.callpipe.internal.server;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.jobfile.JobFactory;
import io.github.callpipe.internal.jobfile.JobHost;
import io.github.callpipe.internal.jobfile.report.RoutineJson;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.JsonText;
import io.javalin.Javalin;
import io.javalin.config.JavalinConfig;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HttpResponseException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.eclipse.jetty.http.UriCompliance;

/** The HTTP server, which owns the routes, the admission of requests and the graceful shutdown. */
public final class HttpServer implements AutoCloseable {
    private static final int MAX_ADMITTED_REQUESTS = ServerLimits.MAX_CONNECTIONS + ServerLimits.MAX_WAITING_REQUESTS;

    private final ServerOptions options;
    private final JobHost jobHost;
    private final ServedCatalog servedCatalog;
    private final OriginAndTokenCheck originAndTokenCheck;
    private final ServerMetrics serverMetrics;
    private final BrowserUi workbench;
    private final Semaphore admissionPermits = new Semaphore(MAX_ADMITTED_REQUESTS);
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final Javalin javalin;
    private volatile boolean stopping;

    /** The user interface for browsers, which is served only on a loopback address. */
    public interface BrowserUi {
        /**
         * Registers the routes.
         *
         * @param guarded wraps a handler so that it requires the token and counts the request
         */
        void addRoutes(RoutesConfig routes, UnaryOperator<Handler> guarded);

        void close();
    }

    /** Creates the server and starts listening. */
    public HttpServer(ServerOptions options, JobHost jobHost, Function<ServedCatalog, BrowserUi> page) {
        if (!options.flags().has(JobKey.TIMEOUT)) {
            options.flags().add(JobKey.TIMEOUT, ServerLimits.TIMEOUT_SECONDS);
        }
        this.options = options;
        this.jobHost = jobHost;
        this.servedCatalog = new ServedCatalog(options, jobHost);
        this.originAndTokenCheck = new OriginAndTokenCheck(options);
        this.serverMetrics = new ServerMetrics(servedCatalog);
        this.workbench = page.apply(servedCatalog);
        this.javalin = Javalin.create(this::configure);
        try {
            javalin.start(options.host(), options.port());
        } catch (RuntimeException e) {
            throw JobErrors.failed(
                    "Cannot listen on " + options + ": " + Words.messageOf(e) + " --port chooses another.", e);
        }
    }

    public String address() {
        return "http://" + options.toString().replaceFirst("\\d+$", Integer.toString(javalin.port()));
    }

    private void configure(JavalinConfig config) {
        config.startup.showJavalinBanner = false;
        config.startup.startupWatcherEnabled = false;
        config.http.prefer405over404 = true;
        // A routine's name may hold any character.
        config.jetty.modifyHttpConfiguration(http -> http.setUriCompliance(UriCompliance.UNSAFE));
        RoutesConfig routes = config.routes;
        routes.before(context -> {
            context.header("X-Content-Type-Options", "nosniff")
                    .header("Cache-Control", "no-store")
                    .header(
                            "Content-Security-Policy",
                            "default-src 'self'; frame-ancestors 'none'; form-action 'none'; base-uri 'none'");
            originAndTokenCheck.checkOrigin(context);
        });
        CallRoutes callRoutes = new CallRoutes(servedCatalog, timer, jobHost, serverMetrics);
        // This route bypasses admission control, so that an overloaded server can still be monitored.
        routes.get("/metrics", context -> {
            originAndTokenCheck.checkToken(context);
            serverMetrics.send(context);
        });
        routes.get("/health", withMetrics(withAdmissionControl(this::health)));
        // Otherwise Javalin would answer HEAD with 200 by itself, and a load balancer would believe it.
        routes.head("/health", withMetrics(withAdmissionControl(this::health)));
        routes.get(
                "/routines",
                guarded(context -> sendJson(
                        context,
                        servedCatalog
                                .withExposedSession(session -> session.catalog().routines())
                                .stream()
                                .map(RoutineJson::brief)
                                .toList())));
        routes.get("/routines/{name}", guarded(this::describe));
        routes.post("/routines/{name}", guarded(callRoutes::handleRoutineCall));
        routes.post("/jobs/{name}", guarded(callRoutes::handleJobRun));
        routes.get(
                "/openapi.json",
                guarded(context -> sendJson(
                        context,
                        OpenApi.of(
                                servedCatalog.withExposedSession(
                                        session -> session.catalog().routines()),
                                servedCatalog.jobNames(),
                                options.token() != null))));
        if (ServerOptions.isLoopback(options.host())) {
            workbench.addRoutes(routes, this::guarded);
        }
        routes.exception(HttpProblem.class, HttpProblem::send);

        routes.exception(
                HttpResponseException.class,
                (error, context) -> new HttpProblem(
                                error.getStatus(), "There is no such route. GET /openapi.json lists them.")
                        .send(context));
        routes.exception(Exception.class, (error, context) -> {
            jobHost.note(context.method() + " " + context.path() + " failed: " + Secrets.hide(Words.messageOf(error)));
            new HttpProblem(500, "The server could not continue: " + Words.messageOf(error)).send(context);
        });
    }

    private Handler guarded(Handler handler) {
        Handler admitted = withAdmissionControl(handler);
        return withMetrics(context -> {
            originAndTokenCheck.checkToken(context);
            admitted.handle(context);
        });
    }

    private Handler withMetrics(Handler handler) {
        return context -> {
            long start = System.nanoTime();
            int status = 500;
            try {
                handler.handle(context);
                status = context.statusCode();
            } catch (HttpProblem e) {
                e.send(context);
                status = context.statusCode();
            } finally {
                serverMetrics.recordResponse(context.endpoint().path, status, System.nanoTime() - start);
            }
        };
    }

    private Handler withAdmissionControl(Handler handler) {
        return context -> {
            if (stopping || !admissionPermits.tryAcquire()) {
                throw new HttpProblem(
                        503,
                        (stopping
                                        ? "The server is stopping."
                                        : ServerLimits.MAX_WAITING_REQUESTS + " requests are waiting already.")
                                + " Nothing was run.");
            }
            try {
                handler.handle(context);
            } catch (HttpProblem | CallpipeException e) {
                (e instanceof CallpipeException problem
                                ? HttpProblem.of(problem, HttpWording.of(context))
                                : (HttpProblem) e)
                        .send(context);
            } catch (Error e) {
                // The web server would answer an Error with an empty page.
                throw new IllegalStateException(Words.describeUnexpected(e), e);
            } finally {
                admissionPermits.release();
            }
        };
    }

    public static void sendJson(Context context, Object value) throws IOException {
        send(context, "application/json", JsonText.of(value));
    }

    /** Writes the response immediately, because the server may already have stopped by the time the handler returns. */
    public static void send(Context context, String type, String text) throws IOException {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        context.contentType(type).res().setContentLength(bytes.length);
        context.res().getOutputStream().write(bytes);
    }

    /** This route needs no token, so its response must not reveal a database address. */
    private void health(Context context) throws IOException {
        try {
            servedCatalog.checkHealth();
        } catch (CallpipeException e) {
            throw new HttpProblem(503, "The database does not answer.");
        }
        sendJson(context, Map.of("status", "ok"));
    }

    private void describe(Context context) throws IOException {
        Routine.Kind kind =
                JobFactory.routineKind(CallRoutes.addQueryParameters(context, List.of(JobKey.KIND), new JobSettings()));
        sendJson(context, servedCatalog.withExposedSession(session -> {
            List<Object> described = new ArrayList<>();
            for (Routine routine : ServedCatalog.findOverloads(session, context.pathParam("name"), kind)) {
                described.add(RoutineJson.full(session.catalog().describe(routine)));
            }
            return described;
        }));
    }

    /** Refuses new requests, and waits for the admitted requests to finish. */
    @Override
    public void close() {
        stopping = true;
        admissionPermits.acquireUninterruptibly(MAX_ADMITTED_REQUESTS);
        workbench.close();
        javalin.stop();
        timer.shutdownNow();
        servedCatalog.close();
    }
}
