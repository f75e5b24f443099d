package io.github.callpipe.internal.cli;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.jobfile.CommandSessions;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.server.HttpServer;
import io.github.callpipe.internal.server.ServerOptions;
import io.github.callpipe.internal.workbench.Workbench;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.concurrent.Semaphore;

/** Implements the {@code serve} command. */
final class ServeCommand {

    private static final int TOKEN_BYTES = 16;

    private ServeCommand() {}

    static int run(ParsedCommand request, Terminal terminal, SignalHandlers signalHandlers) {
        String port = requireNonNullElse(request.flagValue("--port"), "8080");
        if (!port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535) {
            throw JobErrors.refused(
                    "--port takes a number up to 65535, or 0 for any that is free; not " + Words.quoted(port) + ".");
        }
        String host = requireNonNullElse(request.flagValue("--host"), "127.0.0.1");
        String file = request.flagValue("--token-file");
        JobErrors.require(
                file == null || !request.hasFlag("--no-token"), "--no-token cannot be used with --token-file.");
        boolean isDemo = CommandSessions.isDemo(request.settings(), terminal)
                && request.flagValues("--job").isEmpty();
        String made = file != null || request.hasFlag("--no-token") || (isDemo && ServerOptions.isLoopback(host))
                ? null
                : newToken();
        ServerOptions options = new ServerOptions(
                host,
                Integer.parseInt(port),
                request.settings(),
                request.flagValues("--expose"),
                request.flagValues("--job"),
                request.flagValues("--allow-host"),
                file == null ? made : readToken(file));
        try (HttpServer server = new HttpServer(options, terminal, Workbench::new)) {
            Semaphore stop = new Semaphore(0);
            signalHandlers.setStopCallbacks(stop::release, () -> {});
            // The token goes in the URL fragment, which browsers do not send to the server. It is printed on standard
            // output, because standard error is often logged.
            terminal.print(server.address() + (made == null ? "" : "/#token=" + made) + "\n");
            terminal.log("Serving at " + server.address() + ". Ctrl-C stops, once the running requests are done.");
            stop.acquireUninterruptibly();
        }
        return Main.STOPPED;
    }

    private static String newToken() {
        byte[] bytes = new byte[TOKEN_BYTES];
        new SecureRandom().nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    private static String readToken(String file) {
        try {
            String token =
                    Files.readString(Path.of(file)).replaceFirst("^\uFEFF", "").strip();
            if (!token.matches("[!-~]+")) {
                throw JobErrors.refused(file + " must hold the token alone: one word of ASCII characters.");
            }
            return token;
        } catch (IOException | InvalidPathException e) {
            throw JobErrors.refused("Cannot read the token from " + file + ": " + Words.messageOf(e) + ".");
        }
    }
}
