package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A {@code callpipe serve} process, and a client for it. */
final class Served implements AutoCloseable {
    record Reply(int status, String body, HttpHeaders headers) {
        Reply is(int expected, String... words) {
            assertThat(status).as(body).isEqualTo(expected);
            assertThat(List.of(words)).allSatisfy(word -> assertThat(body).contains(word));
            if (status >= 400) {
                assertThat(headers.firstValue("Content-Type")).hasValue("application/problem+json");
            }
            return this;
        }
    }

    final Shell shell;
    final Process process;
    final String address;
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    Served(Shell shell, String flags, String... javaOptions) throws IOException, InterruptedException {
        this.shell = shell;
        this.process = shell.start(
                "serve --port 0 " + flags + (flags.contains("--token-file") ? "" : " --no-token"), javaOptions);
        Shell.await("the server listens", () -> shell.read("stdout").endsWith("\n") || !process.isAlive());
        this.address = shell.read("stdout").strip();
        assertThat(address).as(shell.read("stderr")).startsWith("http://127.0.0.1:");
    }

    /** @param body null for a GET; else with ' for " */
    CompletableFuture<Reply> begin(String path, String body, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(address + path));
        if (body != null) {
            request.POST(HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')));
        }
        return client.sendAsync(
                        (headers.length == 0 ? request : request.headers(headers)).build(),
                        HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> new Reply(response.statusCode(), response.body(), response.headers()));
    }

    Reply post(String path, String body, String... headers) {
        return begin(path, body, headers).join();
    }

    Reply get(String path, String... headers) {
        return post(path, null, headers);
    }

    /** Sends a request as it is written. */
    Socket raw(String request) throws IOException {
        Socket socket =
                new Socket(InetAddress.getLoopbackAddress(), URI.create(address).getPort());
        socket.getOutputStream().write(request.replace("\n", "\r\n").getBytes(StandardCharsets.UTF_8));
        return socket;
    }

    String statusOf(String request) throws IOException {
        try (Socket socket = raw(request)) {
            return new String(socket.getInputStream().readNBytes(12), StandardCharsets.UTF_8).substring(9);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
