package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With no flag for safety, the result is right, or the command refuses and names the cause. */
class SafeDefaultsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"", "--append"})
    void aDryRunReplacesNoFileThatHasContent(String flags) {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url()).write("in.csv", "n\n1\n100\n");
        String line = "call put --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv.gz --stats ~/stats";
        shell.write("out.csv", "real").write("bad.csv.gz", "real").write("stats", "real");
        for (int run = 0; run < 2; run++) {
            shell.run(line + " --dry-run " + flags).exits(3).says("out.dry-run.csv", "bad.dry-run.csv.gz");
        }
        assertThat(List.of("out.csv", "bad.csv.gz", "stats")).map(shell::read).containsOnly("real");
        assertThat(shell.read("out.dry-run.csv")).isEqualTo("n,twice\n1,2\n");
        assertThat(shell.read("stats.dry-run")).contains("rows_rejected");
    }

    @Test
    void aDryRunSparesTheFilesOfGroups() {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url())
                .write("in.csv", "n\n1\n2\n2\n1\n")
                .write("of-1.csv", "real");
        shell.run("call put --in ~/in.csv --out ~/of-{n}.csv --group never --dry-run")
                .exits(0);
        assertThat(shell.read("of-1.csv")).isEqualTo("real");
        assertThat(shell.read("of-1.dry-run.csv")).isEqualTo("n,twice\n1,2\n1,2\n");
        assertThat(shell.read("of-2.csv")).isEqualTo("n,twice\n2,4\n2,4\n");
    }

    @ParameterizedTest
    @CsvSource({"plain, currency, EUR", "changing, currency, none", "composite, price.currency, none"})
    void aMisspeltHeaderIsRefusedUntilTheDefaultIsAskedFor(String routine, String parameter, String taken) {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE TYPE money_of AS (amount int, currency text)",
                "CREATE FUNCTION plain(amount int, currency text DEFAULT 'EUR') RETURNS text RETURN currency",
                "CREATE FUNCTION changing(amount int, INOUT currency text) RETURN coalesce(currency, 'none')",
                "CREATE FUNCTION composite(price money_of) RETURNS text RETURN coalesce((price).currency, 'none')");
        Shell shell = Shell.on(folder, database.url()).write("in.csv", "amount,curency\n5,JPY\n");
        String line = "call " + routine + " --in ~/in.csv ";
        shell.run(line).exits(2).says("unused field curency", "--default " + parameter);
        assertThat(shell.run(line + "--default " + parameter).exits(0).out()).endsWith("5,JPY," + taken + "\n");
        assertThat(shell.run(line + "--map " + parameter + "=curency").exits(0).out())
                .endsWith("JPY\n");
    }

    @Test
    void aMisspeltHeaderLeavesNoColumnOfTheOutputTableToItsDefault() {
        Database database =
                Database.fresh(Engine.POSTGRESQL, "CREATE TABLE paid (amount int, currency text DEFAULT 'EUR')");
        Shell.on(folder, database.url())
                .write("in.csv", "amount,curency\n5,JPY\n")
                .run("script --sql 'SELECT 1' --in ~/in.csv --out-table paid")
                .exits(2)
                .says("Column currency", "field curency");
        assertThat(database.rows("TABLE paid")).isEmpty();
    }

    private Shell lookingUp(Database database, String keys) {
        database.run("CREATE TABLE known (n int, code int)", "INSERT INTO known VALUES (1, 11), (3, 33)");
        return Shell.on(folder, database.url())
                .write("in.csv", Shell.numbers(3))
                .write(
                        "job.yaml",
                        "steps: [{select: 'SELECT code FROM known WHERE n = :n'" + keys
                                + "}, {call: put, map: {n: code}}]");
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL, auto", "POSTGRESQL, 1", "POSTGRESQL, end", "MARIADB, auto", "MARIADB, 1"})
    void aLookUpThatFindsNothingFailsItsRow(Engine engine, String commit) {
        Database database = Shell.puts(engine);
        Shell shell = lookingUp(database, "");
        shell.run("run ~/job.yaml --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv --commit " + commit)
                .exits(3);
        assertThat(shell.read("bad.csv")).contains("\n2,2,02000,", "found no row");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("11", "33");
    }

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL, ''",
        "POSTGRESQL, --rejects ~/bad.csv --on-error 02000=stop",
        "MARIADB, ''",
        "MARIADB, --rejects ~/bad.csv --on-error 02000=stop"
    })
    void aLookUpThatStopsTheRunLeavesNoLaterRow(Engine engine, String flags) {
        Database database = Shell.puts(engine);
        lookingUp(database, "")
                .run("run ~/job.yaml --in ~/in.csv " + flags)
                .exits(1)
                .says("row 2", "02000");
        assertThat(database.rows("SELECT n FROM t")).containsExactly("11");
    }

    @ParameterizedTest
    @CsvSource({"if-empty: drop, 2", "keep-empty: true, 3"})
    void aLookUpMayDropItsRowOrPassItOn(String key, int calls) {
        Database database = Shell.puts(Engine.POSTGRESQL);
        lookingUp(database, ", " + key).run("run ~/job.yaml --in ~/in.csv").exits(0);
        assertThat(database.rows("SELECT n FROM t")).hasSize(calls);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noMessageOffersToResumeAQueryByRowNumber(boolean onAnotherConnection) {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell.Result result = Shell.on(folder, database.url())
                .run("call put --query 'SELECT generate_series(98, 102) AS n'"
                        + (onAnotherConnection
                                ? " --query-db "
                                        + Database.fresh(Engine.POSTGRESQL).url()
                                : ""))
                .exits(1)
                .says("--once-per", "no fixed positions");
        assertThat(result.err()).doesNotContain("--from-row");
    }

    @ParameterizedTest
    @CsvSource({"1 2 3, has grown", "7 8, has changed", "1, has changed"})
    void aFinishedCheckpointRefusesAnotherInput(String rows, String cause) {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell shell = Shell.on(folder, database.url()).write("in.csv", Shell.numbers(2));
        String line = "call put --in ~/in.csv --out ~/out.csv --checkpoint c";
        shell.run(line).exits(0);
        shell.write("in.csv", "n\n" + rows.replace(' ', '\n'))
                .run(line)
                .exits(2)
                .says(cause);
        assertThat(shell.read("out.csv")).isEqualTo("n,twice\n1,2\n2,4\n");
        assertThat(database.rows("SELECT n FROM t")).hasSize(2);
    }

    @Test
    void theVariablesOfPsqlNameTheDatabaseAndDemandTls() {
        Database database = Database.fresh(Engine.POSTGRESQL);
        Map<String, String> variables = new HashMap<>(Map.of(
                "PGHOST", "127.0.0.1",
                "PGPORT", Integer.toString(database.port()),
                "PGUSER", "postgres",
                "PGDATABASE", database.name(),
                "PGOPTIONS", "-c app.shop=north"));
        new Shell(folder, variables).run("call current_database").exits(0).prints("result\n" + database.name() + "\n");
        new Shell(folder, variables)
                .run("call current_setting --arg 1=app.shop")
                .exits(0)
                .prints("result\nnorth\n");
        variables.put("PGSSLMODE", "verify-full");
        new Shell(folder, variables).run("call current_database").exits(1).says("SSL");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " --print-job"})
    void anAddressWithoutItsSchemeShowsNoPassword(String flags) {
        Shell.Result result = new Shell(folder, Map.of()).run("call f --db app:hunter2@localhost/shop" + flags);
        assertThat(result.err() + result.out()).contains("@localhost/shop").doesNotContain("hunter2");
    }

    @ParameterizedTest
    @CsvSource({"rwxr-xr-x, rw-r--r--, 2", "rwxrwxrwx, rw-r--r--, 0", "rwxr-xr-x, rw-rw-r--, 0"})
    void aJarThatOthersCouldReplaceIsNotLoaded(String ofFolder, String ofJar, int exit) throws Exception {
        Shell shell = Shell.on(folder, "demo").write("drivers/other.jar", "no archive, so loading it fails");
        Files.setPosixFilePermissions(folder.resolve("drivers"), PosixFilePermissions.fromString(ofFolder));
        Files.setPosixFilePermissions(folder.resolve("drivers/other.jar"), PosixFilePermissions.fromString(ofJar));
        shell.finish(shell.start("list")).exits(exit).says(exit == 0 ? "Not loading" : "Cannot read the driver");
    }

    @Test
    void aServerMakesATokenAndDemandsIt() throws Exception {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url());
        Process process = shell.start("serve --port 0");
        try {
            Shell.await("the server listens", () -> shell.read("stdout").endsWith("\n") || !process.isAlive());
            String[] printed = shell.read("stdout").strip().split("/#token=", -1);
            assertThat(printed).hasSize(2);
            assertThat(status(printed[0], "guessed")).isEqualTo(401);
            assertThat(status(printed[0], printed[1])).isEqualTo(200);
            assertThat(shell.read("stderr")).doesNotContain(printed[1]);
        } finally {
            process.destroyForcibly().waitFor();
        }
    }

    private static int status(String address, String token) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(address + "/routines"))
                .header("Authorization", "Bearer " + token)
                .build();
        return HttpClient.newHttpClient()
                .send(request, HttpResponse.BodyHandlers.discarding())
                .statusCode();
    }

    @Test
    void aMissingPrivilegeOnTheTableOfRequestsInvitesNoRetry() throws Exception {
        Database database = Shell.puts(Engine.POSTGRESQL);
        String user = database.name() + "_clerk";
        database.run(
                "CREATE ROLE " + user + " LOGIN",
                "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
                "GRANT ALL ON t TO " + user);
        try (Served api = new Served(Shell.on(folder, database.url().replaceFirst("//\\w+@", "//" + user + "@")), "")) {
            Served.Reply reply =
                    api.post("/routines/put", "{'n':1}", "Idempotency-Key", "k").is(500, "callpipe_request");
            assertThat(reply.headers().firstValue("Retry-After")).isEmpty();
        }
    }
}
