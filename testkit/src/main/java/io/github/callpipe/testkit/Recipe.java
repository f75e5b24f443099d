package io.github.callpipe.testkit;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Describes how to set up and run one kind of server in a folder. */
public interface Recipe {
    /** Runs a command in the server's folder, and waits for it to finish. */
    interface Runner {
        void run(List<String> command) throws IOException;
    }

    Optional<Path> program();

    /** Returns advice on how to install the server. */
    String advice();

    /** Returns whether tests are skipped if this server is missing, even when all servers are required. */
    default boolean isOptional() {
        return false;
    }

    /**
     * Returns whether the server keeps running as root when the tests do. PostgreSQL refuses to run as root, but
     * another user cannot read a server that is installed in root's home.
     */
    default boolean runsAsRoot() {
        return false;
    }

    default Map<String, String> environment(Path folder) {
        return Map.of();
    }

    /** Creates the server's files. */
    void create(Path program, Path folder, int port, Runner runner) throws IOException;

    List<String> start(Path program, Path folder, int port);

    /**
     * Returns extra arguments for {@link #start} when the server's files need not be durable. They turn off disk syncs
     * and background cleanup.
     */
    default List<String> withoutSync() {
        return List.of();
    }

    /** Returns the JDBC URL of a database that always exists. */
    String maintenance(Path folder, int port);

    static Optional<Path> find(String name, Stream<String> usual) {
        return Stream.concat(
                        usual,
                        Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1)))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
    }
}
