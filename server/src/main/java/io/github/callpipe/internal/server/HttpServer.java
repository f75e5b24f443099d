package io.github.callpipe.internal.server;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.config.Jobs;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.config.Surroundings;
import io.github.callpipe.internal.report.Descriptions;
import io.github.callpipe.internal.shared.JsonText;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Secrets;
import io.github.callpipe.internal.shared.Words;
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
    private static final int PLACES = Limits.CONNECTIONS + Limits.WAITING;

    private final Options options;
    private final Surroundings around;
    private final Site site;
    private final Guard guard;
    private final Metrics metrics;
    private final Page workbench;
    private final Semaphore places = new Semaphore(PLACES);
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final Javalin javalin;
    private volatile boolean stopping;

    /** The user interface for browsers, which is served only on a loopback address. */
    public interface Page {
        /**
         * Registers the routes.
         *
         * @param guarded wraps a handler so that it requires the token and counts the request
         */
        void addRoutes(RoutesConfig routes, UnaryOperator<Handler> guarded);

        void close();
    }

    /** Creates the server and starts listening. */
    public HttpServer(Options options, Surroundings around, Function<Site, Page> page) {
        if (!options.flags().has(Key.TIMEOUT)) {
            options.flags().add(Key.TIMEOUT, Limits.TIMEOUT_SECONDS);
        }
        this.options = options;
        this.around = around;
        this.site = new Site(options, around);
        this.guard = new Guard(options);
        this.metrics = new Metrics(site);
        this.workbench = page.apply(site);
        this.javalin = Javalin.create(this::configure);
        try {
            javalin.start(options.host(), options.port());
        } catch (RuntimeException e) {
            throw Problem.failed("Cannot listen on " + options + ": " + Words.cause(e) + " --port chooses another.", e);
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
            guard.checkOrigin(context);
        });
        Calls calls = new Calls(site, timer, around, metrics);
        // This route bypasses admission control, so that an overloaded server can still be monitored.
        routes.get("/metrics", context -> {
            guard.checkToken(context);
            metrics.send(context);
        });
        routes.get("/health", counted(admitted(this::health)));
        // Otherwise Javalin would answer HEAD with 200 by itself, and a load balancer would believe it.
        routes.head("/health", counted(admitted(this::health)));
        routes.get(
                "/routines",
                guarded(context -> json(
                        context,
                        site.exposed(session -> session.catalog().routines()).stream()
                                .map(Descriptions::brief)
                                .toList())));
        routes.get("/routines/{name}", guarded(this::describe));
        routes.post("/routines/{name}", guarded(calls::routine));
        routes.post("/jobs/{name}", guarded(calls::job));
        routes.get(
                "/openapi.json",
                guarded(context -> json(
                        context,
                        OpenApi.of(
                                site.exposed(session -> session.catalog().routines()),
                                site.jobNames(),
                                options.token() != null))));
        if (Options.isLoopback(options.host())) {
            workbench.addRoutes(routes, this::guarded);
        }
        routes.exception(HttpProblem.class, HttpProblem::send);

        routes.exception(
                HttpResponseException.class,
                (error, context) -> new HttpProblem(
                                error.getStatus(), "There is no such route. GET /openapi.json lists them.")
                        .send(context));
        routes.exception(Exception.class, (error, context) -> {
            around.note(context.method() + " " + context.path() + " failed: " + Secrets.hide(Words.cause(error)));
            new HttpProblem(500, "The server could not continue: " + Words.cause(error)).send(context);
        });
    }

    private Handler guarded(Handler handler) {
        Handler admitted = admitted(handler);
        return counted(context -> {
            guard.checkToken(context);
            admitted.handle(context);
        });
    }

    private Handler counted(Handler handler) {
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
                metrics.answered(context.endpoint().path, status, System.nanoTime() - start);
            }
        };
    }

    private Handler admitted(Handler handler) {
        return context -> {
            if (stopping || !places.tryAcquire()) {
                throw new HttpProblem(
                        503,
                        (stopping ? "The server is stopping." : Limits.WAITING + " requests are waiting already.")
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
                throw new IllegalStateException(Words.trouble(e), e);
            } finally {
                places.release();
            }
        };
    }

    public static void json(Context context, Object value) throws IOException {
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
            site.checkHealth();
        } catch (CallpipeException e) {
            throw new HttpProblem(503, "The database does not answer.");
        }
        json(context, Map.of("status", "ok"));
    }

    private void describe(Context context) throws IOException {
        Routine.Kind kind = Jobs.kind(Calls.query(context, List.of(Key.KIND), new Settings()));
        json(context, site.exposed(session -> {
            List<Object> described = new ArrayList<>();
            for (Routine routine : Site.find(session, context.pathParam("name"), kind)) {
                described.add(Descriptions.full(session.catalog().describe(routine)));
            }
            return described;
        }));
    }

    /** Refuses new requests, and waits for the admitted requests to finish. */
    @Override
    public void close() {
        stopping = true;
        places.acquireUninterruptibly(PLACES);
        workbench.close();
        javalin.stop();
        timer.shutdownNow();
        site.close();
    }
}
