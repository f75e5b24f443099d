package io.github.callpipe.internal.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Summary;
import io.github.callpipe.internal.message.Words;
import io.javalin.http.Context;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;

/**
 * Collects the server's metrics for Prometheus. No label contains text from a client, so the number of series is
 * bounded and no name is exposed.
 */
final class ServerMetrics {
    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final Counter requests = counter("requests", "Requests that were answered.", "route", "status");
    private final Counter failures = counter("failures", "Runs that were refused or failed.", "code");
    private final Counter rows = counter("rows", "Rows of runs whose work was committed.", "kind");
    private final Histogram durations = Histogram.builder()
            .name("callpipe_request_duration_seconds")
            .help("From a request's arrival to its answer.")
            .labelNames("route")
            .classicOnly()
            .classicUpperBounds(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)
            .withoutExemplars()
            .register(registry);

    ServerMetrics(ServedCatalog servedCatalog) {
        rows.initLabelValues("read");
        rows.initLabelValues("written");
        GaugeWithCallback.builder()
                .name("callpipe_connections")
                .help("Connections to the databases.")
                .labelNames("state")
                .callback(gauge -> {
                    gauge.call(servedCatalog.sumOverPools(SessionPool::busyCount), "busy");
                    gauge.call(servedCatalog.sumOverPools(SessionPool::idle), "idle");
                })
                .register(registry);
        GaugeWithCallback.builder()
                .name("callpipe_waiting_requests")
                .help("Requests that wait for a connection.")
                .callback(gauge -> gauge.call(servedCatalog.sumOverPools(SessionPool::waitingCount)))
                .register(registry);
    }

    private Counter counter(String name, String help, String... labels) {
        return Counter.builder()
                .name("callpipe_" + name)
                .help(help)
                .labelNames(labels)
                .withoutExemplars()
                .register(registry);
    }

    /**
     * Records an answered request.
     *
     * @param route the route as it was registered, with a placeholder for any name
     */
    void recordResponse(String route, int status, long nanos) {
        requests.labelValues(route, Integer.toString(status)).inc();
        durations.labelValues(route).observe(nanos / 1e9);
    }

    void recordCommittedRun(Summary run) {
        rows.labelValues("read").inc(run.rowsRead());
        rows.labelValues("written").inc(run.rowsWritten());
    }

    void recordFailure(CallpipeException error) {
        failures.labelValues(Words.lower(error.code().name())).inc();
    }

    void send(Context context) throws IOException {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrometheusTextFormatWriter.create().write(text, registry.scrape());
        HttpServer.send(context, PrometheusTextFormatWriter.CONTENT_TYPE, text.toString(UTF_8));
    }
}
