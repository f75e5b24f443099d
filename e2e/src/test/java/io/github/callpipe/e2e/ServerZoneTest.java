package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A PostgreSQL server in Tokyo that offers TLS, and a role that may not read its files. */
class ServerZoneTest {
    private static final String ZONE = "call current_setting --arg 1=TimeZone";

    private static Server server;
    private static String address;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() throws Exception {
        server = new Server(Engine.POSTGRESQL);
        Database database = server.fresh();
        Path key = certify(server.folder().resolve("data"), "server");
        Files.setOwner(key, Files.getOwner(server.folder()));
        database.run(
                "CREATE ROLE plain LOGIN", "ALTER SYSTEM SET timezone = 'Asia/Tokyo'", "ALTER SYSTEM SET ssl = on");
        server.stop();
        server.restart();
        address = "postgresql://plain@127.0.0.1:" + server.port() + "/" + database.name();
    }

    /** Makes a certificate for the loopback address, and returns its key's file. */
    private static Path certify(Path into, String name) throws Exception {
        Process openssl = new ProcessBuilder(
                        Server.program("openssl").toString(),
                        "req",
                        "-x509",
                        "-newkey",
                        "rsa:2048",
                        "-nodes",
                        "-subj",
                        "/CN=" + name,
                        "-addext",
                        "subjectAltName=IP:127.0.0.1",
                        "-keyout",
                        name + ".key",
                        "-out",
                        name + ".crt")
                .directory(into.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(openssl.waitFor()).isZero();
        return into.resolve(name + ".key");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    private Shell.Result run(String line, String... variables) {
        Map<String, String> environment = new HashMap<>(Map.of("CALLPIPE_DB", address));
        Stream.of(variables).map(variable -> variable.split("=", 2)).forEach(pair -> environment.put(pair[0], pair[1]));
        return new Shell(folder, environment).run(line);
    }

    @ParameterizedTest
    @ValueSource(strings = {"disable", "require"})
    void theRoleGetsTheServersZone(String mode) {
        Shell.Result result = run(ZONE, "PGSSLMODE=" + mode).exits(0).prints("result\nAsia/Tokyo\n");
        assertThat(result.err()).doesNotContain("note");
        run("select 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()'", "PGSSLMODE=" + mode)
                .prints("ssl\n" + mode.equals("require") + "\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"PGTZ=America/Lima", "PGOPTIONS=-c timezone=America/Lima"})
    void theEnvironmentMayChooseAnother(String variable) {
        run(ZONE, variable).exits(0).prints("result\nAmerica/Lima\n");
        run(ZONE + " --time-zone UTC", variable).exits(0).prints("result\nUTC\n");
    }

    @Test
    void certificatesAreCheckedAsBefore() throws Exception {
        String trusted = "PGSSLROOTCERT=" + server.folder().resolve("data/server.crt");
        run(ZONE, "PGSSLMODE=verify-full", trusted).exits(0).prints("result\nAsia/Tokyo\n");
        run(ZONE + " --db " + address.replace("127.0.0.1", "localhost"), "PGSSLMODE=verify-full", trusted)
                .exits(1)
                .says("hostname");
        certify(folder, "other");
        run(ZONE, "PGSSLMODE=verify-ca", "PGSSLROOTCERT=" + folder.resolve("other.crt"))
                .exits(1)
                .says("SSL error");
        run(ZONE, "PGSSLMODE=verify-ca", "PGSSLROOTCERT=" + folder.resolve("missing.crt"))
                .exits(1)
                .says("missing.crt");
    }
}
