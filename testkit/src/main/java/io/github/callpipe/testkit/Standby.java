package io.github.callpipe.testkit;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A PostgreSQL standby that starts as a copy of the primary on this port, and replicates from it. */
public record Standby(int primaryPort) implements Recipe {
    @Override
    public Optional<Path> program() {
        return Engine.POSTGRESQL.program();
    }

    @Override
    public String advice() {
        return Engine.POSTGRESQL.advice();
    }

    @Override
    public void create(Path program, Path folder, int port, Runner runner) throws IOException {
        runner.run(List.of(
                program.resolveSibling("pg_basebackup").toString(),
                "--pgdata=" + folder + "/data",
                "--dbname=host=127.0.0.1 port=" + primaryPort + " user=postgres sslmode=disable",
                "--write-recovery-conf",
                "--checkpoint=fast",
                "--no-sync"));
    }

    @Override
    public List<String> start(Path program, Path folder, int port) {
        return Engine.POSTGRESQL.start(program, folder, port);
    }

    @Override
    public String maintenance(Path folder, int port) {
        return Engine.POSTGRESQL.maintenance(folder, port);
    }
}
