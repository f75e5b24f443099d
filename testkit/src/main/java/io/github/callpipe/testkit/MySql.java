package io.github.callpipe.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** MySQL, as installed from conda-forge by scripts/install-servers. */
public enum MySql implements Recipe {
    MYSQL;

    public static Database fresh(String... setup) {
        return Server.shared(MYSQL).fresh().run(setup);
    }

    /** The PATH is not searched, since MariaDB has a mysqld too. */
    @Override
    public Optional<Path> program() {
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getenv("HOME") + "/.cache");
        return Optional.of(Path.of(cache, "callpipe/mysql/bin/mysqld")).filter(Files::isExecutable);
    }

    @Override
    public String advice() {
        return "scripts/install-servers gets it where there is micromamba.";
    }

    @Override
    public boolean isOptional() {
        return true;
    }

    @Override
    public boolean runsAsRoot() {
        return true;
    }

    private static List<String> command(Path program, Path folder, String... more) {
        return Stream.concat(
                        Stream.of(
                                program.toString(),
                                "--no-defaults",
                                "--datadir=" + folder + "/data",
                                "--user=" + System.getProperty("user.name"),
                                "--skip-log-bin"),
                        Stream.of(more))
                .toList();
    }

    @Override
    public void create(Path program, Path folder, int port, Runner runner) throws IOException {
        runner.run(command(program, folder, "--initialize-insecure"));
    }

    @Override
    public List<String> start(Path program, Path folder, int port) {
        return command(
                program,
                folder,
                "--port=" + port,
                "--bind-address=127.0.0.1",
                "--socket=" + folder + "/socket",
                "--mysqlx=OFF");
    }

    @Override
    public List<String> withoutSync() {
        return List.of("--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF");
    }

    @Override
    public String maintenance(Path folder, int port) {
        return Engine.MARIADB.maintenance(folder, port);
    }
}
