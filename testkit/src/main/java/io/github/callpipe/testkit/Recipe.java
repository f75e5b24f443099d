package io.github.callpipe.testkit;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** How to run one kind of server from a folder. */
public interface Recipe {
    /** Runs a command in the folder, to its end. */
    interface Runner {
        void run(List<String> command) throws IOException;
    }

    Optional<Path> program();

    /** How to get it. */
    String advice();

    /** Whether tests are skipped without it even where all servers are required. */
    default boolean isOptional() {
        return false;
    }

    /** PostgreSQL refuses to run as root. Another user cannot read what is installed in root's home. */
    default boolean runsAsRoot() {
        return false;
    }

    default Map<String, String> environment(Path folder) {
        return Map.of();
    }

    /** Makes the server's files. */
    void create(Path program, Path folder, int port, Runner runner) throws IOException;

    List<String> start(Path program, Path folder, int port);

    /** Further arguments to {@link #start}, for a server whose files need not last: it neither waits for the disk nor tidies them. */
    default List<String> withoutSync() {
        return List.of();
    }

    /** The JDBC URL of a database that is always there. */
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
