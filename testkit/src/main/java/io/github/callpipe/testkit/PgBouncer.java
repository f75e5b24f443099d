package io.github.callpipe.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** PgBouncer in front of the shared PostgreSQL server, in transaction or session pooling mode. */
public record PgBouncer(int connections, String mode, String connectQuery) implements Recipe {
    /**
     * Returns the same database, reached through a pooler that has this many server connections and hands them out
     * round-robin.
     */
    public static Database before(Database database, int connections) {
        return new PgBouncer(connections).before(database);
    }

    public PgBouncer(int connections) {
        this(connections, "transaction", "");
    }

    public Database before(Database database) {
        return database.through(Server.shared(this).port());
    }

    @Override
    public Optional<Path> program() {
        return Recipe.find("pgbouncer", Stream.of("/usr/sbin"));
    }

    @Override
    public String advice() {
        return "On Debian or Ubuntu: apt-get install pgbouncer";
    }

    @Override
    public void create(Path program, Path folder, int port, Runner runner) throws IOException {
        Files.writeString(folder.resolve("users"), "\"postgres\" \"\"\n");
        Files.writeString(folder.resolve("pgbouncer.ini"), """
                [databases]
                * = host=127.0.0.1 port=%d %s
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = trust
                auth_file = users
                pool_mode = %s
                default_pool_size = %d
                server_round_robin = 1
                server_idle_timeout = 5
                """.formatted(
                        Server.shared(Engine.POSTGRESQL).port(),
                        connectQuery.isEmpty() ? "" : "connect_query='" + connectQuery.replace("'", "''") + "'",
                        port,
                        mode,
                        connections));
    }

    @Override
    public List<String> start(Path program, Path folder, int port) {
        return List.of(program.toString(), "pgbouncer.ini");
    }

    @Override
    public String maintenance(Path folder, int port) {
        return Engine.POSTGRESQL.maintenance(folder, port);
    }
}
