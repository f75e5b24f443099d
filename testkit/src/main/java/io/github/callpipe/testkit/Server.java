package io.github.callpipe.testkit;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.opentest4j.TestAbortedException;

/** A database server in a temporary folder, on a free loopback port. */
public final class Server implements AutoCloseable {
    private static final Map<Engine, Server> SHARED = new EnumMap<>(Engine.class);
    private static final boolean IS_ROOT = "root".equals(System.getProperty("user.name"));

    private final Engine engine;
    private final Path program;
    private final Path folder;
    private final int port;
    private final AtomicInteger databases = new AtomicInteger();
    private Process process;

    /** Where the server is not installed, this skips the test; or fails it, if callpipe.requireServers is set. */
    public Server(Engine engine) {
        this.engine = engine;
        this.program = engine.program().orElseThrow(() -> missing(engine));
        try {
            folder = Files.createTempDirectory("callpipe-" + engine.scheme() + "-");
            if (IS_ROOT) {
                UserPrincipal nobody =
                        folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody");
                Files.setOwner(folder, nobody);
            }
            port = freePort();
            if (launch(engine.create(program, folder)).onExit().join().exitValue() != 0) {
                throw new IOException("cannot make the database files:\n" + Files.readString(folder.resolve("log")));
            }
            process = start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    private static RuntimeException missing(Engine engine) {
        String message = engine + " is not installed. On Debian or Ubuntu: apt-get install " + engine.packages;
        if (Boolean.getBoolean("callpipe.requireServers")) {
            return new IllegalStateException(message);
        }
        System.err.println("Skipping a test, because " + message);
        return new TestAbortedException(message);
    }

    /** The one server of this kind that all tests in this process share. */
    public static synchronized Server shared(Engine engine) {
        return SHARED.computeIfAbsent(engine, Server::new);
    }

    public static int freePort() throws IOException {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return probe.getLocalPort();
        }
    }

    /** PostgreSQL refuses to run as root. */
    private Process launch(List<String> command) throws IOException {
        List<String> asNobody =
                IS_ROOT ? List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups") : List.of();
        return new ProcessBuilder(
                        Stream.concat(asNobody.stream(), command.stream()).toList())
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(
                        ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()))
                .start();
    }

    private Process start() throws IOException {
        Process started = launch(engine.start(program, folder, port));
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(90);
        while (true) {
            try {
                maintenance().connect().close();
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

    private Database maintenance() {
        return new Database(engine, port, engine.pick("postgres", "mysql"));
    }

    /** A new, empty database. */
    public Database fresh() {
        String name = "test_" + databases.incrementAndGet();
        maintenance().run("CREATE DATABASE " + name);
        return new Database(engine, port, name);
    }

    /** The folder of the server's programs. */
    public Path programs() {
        return requireNonNull(program.getParent());
    }

    /** Ends the server as a crash would. */
    public void kill() {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        children.forEach(ProcessHandle::destroyForcibly);
    }

    public void restart() throws IOException {
        // A killed PostgreSQL leaves this behind, and takes a child that has not been reaped yet for a running server.
        Files.deleteIfExists(folder.resolve("data/postmaster.pid"));
        process = start();
    }

    @Override
    public synchronized void close() {
        if (!Files.exists(folder)) {
            return;
        }
        try {
            // Unlike a kill, this signal lets PostgreSQL give back its shared memory.
            if (engine == Engine.POSTGRESQL && process.isAlive()) {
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
