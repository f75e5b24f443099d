package io.github.callpipe.testkit;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** A kind of database server, and how to run one from the system's packages. */
public enum Engine {
    POSTGRESQL("postgres", "postgresql") {
        @Override
        Optional<Path> program() {
            File[] versions = requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
            return find(
                    "postgres",
                    Stream.of(versions).sorted(Comparator.reverseOrder()).map(version -> version + "/bin"));
        }

        @Override
        List<String> create(Path program, Path folder) {
            return List.of(
                    program.resolveSibling("initdb").toString(),
                    "-D",
                    folder + "/data",
                    "-Upostgres",
                    "-Atrust",
                    "-EUTF8",
                    "--locale=C",
                    "--no-sync");
        }

        @Override
        List<String> start(Path program, Path folder, int port) {
            return List.of(
                    program.toString(),
                    "-D",
                    folder + "/data",
                    "-p" + port,
                    "-h127.0.0.1",
                    "-k",
                    folder.toString(),
                    "-cdeadlock_timeout=100ms");
        }
    },
    MARIADB("root", "mariadb-server-core mariadb-client") {
        @Override
        Optional<Path> program() {
            return find("mariadbd", Stream.of("/usr/sbin"));
        }

        @Override
        List<String> create(Path program, Path folder) {
            return List.of(
                    "mariadb-install-db",
                    "--no-defaults",
                    "--datadir=" + folder + "/data",
                    "--tmpdir=" + folder,
                    "--auth-root-authentication-method=normal",
                    "--skip-test-db");
        }

        @Override
        List<String> start(Path program, Path folder, int port) {
            return List.of(
                    program.toString(),
                    "--no-defaults",
                    "--datadir=" + folder + "/data",
                    "--tmpdir=" + folder,
                    "--port=" + port,
                    "--bind-address=127.0.0.1",
                    "--socket=" + folder + "/socket",
                    "--character-set-server=utf8mb4");
        }
    };

    final String user;
    final String packages;

    Engine(String user, String packages) {
        this.user = user;
        this.packages = packages;
    }

    abstract Optional<Path> program();

    abstract List<String> create(Path program, Path folder);

    abstract List<String> start(Path program, Path folder, int port);

    public String scheme() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Of two spellings of some SQL, this engine's. */
    public <T> T pick(T postgresql, T mariadb) {
        return this == POSTGRESQL ? postgresql : mariadb;
    }

    static Optional<Path> find(String name, Stream<String> usual) {
        return Stream.concat(
                        usual,
                        Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1)))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
    }
}
