package io.github.callpipe.testkit;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.opentest4j.TestAbortedException;

/** A database server in a temporary folder, on a free loopback port. */
public final class Server implements AutoCloseable {
    private static final Map<Recipe, Server> SHARED = new HashMap<>();
    private static final boolean IS_ROOT = "root".equals(System.getProperty("user.name"));

    private final Recipe recipe;
    private final boolean syncsToDisk;
    private final Path program;
    private final Path folder;
    private final int port;
    private final AtomicInteger databaseCounter = new AtomicInteger();
    private Process process;

    /**
     * Starts a server. If the server is not installed, the test is skipped, or fails if callpipe.requireServers is set.
     */
    public Server(Recipe recipe) {
        this(recipe, true);
    }

    private Server(Recipe recipe, boolean syncsToDisk) {
        if (Boolean.getBoolean("callpipe.forbidServers")) {
            throw new IllegalStateException(
                    "A test that needs a server must have the tag \"server\", or lie in the module e2e.");
        }
        this.recipe = recipe;
        this.syncsToDisk = syncsToDisk;
        this.program = recipe.program()
                .orElseThrow(
                        () -> notInstalledError(recipe + " is not installed. " + recipe.advice(), recipe.isOptional()));
        try {
            folder = Files.createTempDirectory("callpipe-" + program.getFileName() + "-");
            if (IS_ROOT) {
                UserPrincipal nobody =
                        folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody");
                Files.setOwner(folder, nobody);
            }
            port = freePort();
            recipe.create(program, folder, port, this::run);
            process = start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    /**
     * Finds a program on the PATH. If the program is missing, the test is skipped or fails, just as for a missing
     * server.
     */
    public static Path program(String name) {
        return Recipe.find(name, Stream.empty())
                .orElseThrow(
                        () -> notInstalledError(name + " is not installed. scripts/install-servers gets it.", false));
    }

    private static RuntimeException notInstalledError(String message, boolean optional) {
        if (Boolean.getBoolean("callpipe.requireServers") && !optional) {
            return new IllegalStateException(message);
        }
        System.err.println("Skipping a test, because " + message);
        return new TestAbortedException(message);
    }

    /**
     * Returns the server of this kind that all tests in this process share. If callpipe.skipSync is set, the server's
     * data would not survive a kill.
     */
    public static synchronized Server shared(Recipe recipe) {
        // One server may depend on another, so this method can be called recursively.
        Server server = SHARED.get(recipe);
        if (server == null) {
            server = new Server(recipe, !Boolean.getBoolean("callpipe.skipSync"));
            SHARED.put(recipe, server);
        }
        return server;
    }

    /** Returns a port on which nothing listens, and that no other test will get. */
    public static int freePort() throws IOException {
        return PortAllocator.claim();
    }

    void run(List<String> command) throws IOException {
        if (launch(command).onExit().join().exitValue() != 0) {
            throw new IOException(command + " failed:\n" + Files.readString(folder.resolve("log")));
        }
    }

    private Process launch(List<String> command) throws IOException {
        List<String> asNobody = IS_ROOT && !recipe.runsAsRoot()
                ? List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups")
                : List.of();
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(asNobody.stream(), command.stream()).toList());
        builder.environment().putAll(recipe.environment(folder));
        return builder.directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(
                        ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()))
                .start();
    }

    private Process start() throws IOException {
        List<String> command = new ArrayList<>(recipe.start(program, folder, port));
        command.addAll(syncsToDisk ? List.of() : recipe.withoutSync());
        Process started = launch(command);
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(90);
        while (true) {
            try {
                DriverManager.getConnection(recipe.maintenance(folder, port)).close();
                return started;
            } catch (SQLException e) {
                if (!started.isAlive() || System.nanoTime() > deadline) {
                    started.destroyForcibly();
                    throw new IOException("the server did not start:\n" + Files.readString(folder.resolve("log")), e);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            }
        }
    }

    /** Creates a new, empty database. A MySQL database is accessed in the same way as a MariaDB database. */
    public Database fresh() {
        String name = freshName();
        new Sql(recipe.maintenance(folder, port)).run("CREATE DATABASE " + name);
        return new Database(recipe instanceof Engine engine ? engine : Engine.MARIADB, port, name);
    }

    String freshName() {
        return "test_" + databaseCounter.incrementAndGet();
    }

    public Path folder() {
        return folder;
    }

    public int port() {
        return port;
    }

    /** Returns the folder that contains the server's executables. */
    public Path programs() {
        return requireNonNull(program.getParent());
    }

    /** Kills the server, as a crash would. */
    public void kill() {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        children.forEach(ProcessHandle::destroyForcibly);
    }

    /** Shuts the server down cleanly, once its clients have disconnected. */
    public void stop() {
        process.destroy();
        process.onExit().join();
    }

    public void restart() throws IOException {
        // A killed PostgreSQL leaves this file behind, and on restart mistakes a child process that has not been reaped
        // yet for a running server.
        Files.deleteIfExists(folder.resolve("data/postmaster.pid"));
        process = start();
    }

    @Override
    public synchronized void close() {
        if (!Files.exists(folder)) {
            return;
        }
        try {
            // Unlike a kill, this signal lets PostgreSQL release its shared memory.
            if ((recipe.equals(Engine.POSTGRESQL) || recipe instanceof Standby) && process.isAlive()) {
                new ProcessBuilder("sh", "-c", "kill -QUIT " + process.pid()).start();
                process.onExit()
                        .completeOnTimeout(process, 10, TimeUnit.SECONDS)
                        .join();
            }
            kill();
            try (Stream<Path> files = Files.walk(folder)) {
                files.sorted(Comparator.reverseOrder())
                        .forEach(file -> file.toFile().delete());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
