package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Callpipe's tables for a role that may only call. */
class InitTest {
    private static final String LOAD = "call put --in ~/in.csv --out ~/out.csv --checkpoint c --once-per n";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"", "--schema Etl", "--print"})
    void aRoleThatWasGrantedTheTablesFindsThem(String flags) {
        Database database = Shell.puts(Engine.POSTGRESQL);
        String role = "caller_" + database.name();
        Shell caller = Shell.on(folder, Shell.asCaller(database)).write("in.csv", Shell.numbers(2));
        caller.write("job.yaml", "{steps: [{call: put}], in: in.csv, checkpoint: c}");
        caller.run(LOAD).exits(1).says("permission denied", "callpipe init --grant-to");
        caller.run("check ~/job.yaml").exits(2).says("may not create callpipe_checkpoint", "callpipe init");
        Shell owner = Shell.on(folder, database.url());
        owner.run("init " + flags.replace("--print", "")).exits(0);
        caller.run("check ~/job.yaml").exits(2).says("lacks SELECT, INSERT, UPDATE, DELETE on", "callpipe_journal");
        String printed =
                owner.run("init --grant-to " + role + " " + flags).exits(0).out();
        if (flags.equals("--print")) {
            caller.run(LOAD).exits(1);
            database.run(printed);
        }
        caller.run("check ~/job.yaml").exits(0);
        assertThat(caller.run(LOAD).exits(0).err()).doesNotContain("Made");
        caller.run(LOAD).exits(0).says("2 skipped");
        assertThat(owner.run("status").out()).startsWith("c: open, 2 rows done");
        assertThat(database.rows("SELECT DISTINCT schemaname FROM pg_tables WHERE tablename LIKE 'callpipe%'"))
                .containsExactly(flags.contains("Etl") ? "etl" : "callpipe");
        owner.run("forget c --yes").exits(0);
        caller.run(LOAD).exits(0).says("2 rows read");
    }

    @Test
    void thePrintedSqlMakesEverything() {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell caller = Shell.on(folder, Shell.asCaller(database)).write("in.csv", Shell.numbers(2));
        database.run(caller.run("init --print --grant-to caller_" + database.name())
                .exits(0)
                .out());
        caller.run(LOAD).exits(0);
    }

    @Test
    void twoDatabasesOfOneMariaDbServerDoNotShareANameOrItsKeys() {
        List<Database> databases = List.of(Shell.puts(Engine.MARIADB), Shell.puts(Engine.MARIADB));
        String home = databases.get(0).name() + "_home";
        databases.get(0).run("CREATE USER " + home + "@'127.0.0.1'");
        for (Database database : databases) {
            database.run("GRANT EXECUTE ON " + database.name() + ".* TO " + home + "@'127.0.0.1'");
            Shell.on(folder, database.url())
                    .run("init --schema " + home + " --grant-to " + home + "@127.0.0.1")
                    .exits(0);
            Shell.on(folder, database.url().replaceFirst("//\\w+@", "//" + home + "@"))
                    .write("in.csv", Shell.numbers(2))
                    .run(LOAD)
                    .exits(0);
            assertThat(database.rows("SELECT n FROM t")).containsExactly("1", "2");
        }
        assertThat(databases.get(0).value("SELECT count(*) FROM " + home + ".callpipe_checkpoint"))
                .isEqualTo("2");
    }

    @Test
    void aRunThatBeganOnThisMachineResumesThereAfterInit() {
        Database database = Shell.puts(Engine.POSTGRESQL);
        Shell caller = Shell.on(folder, Shell.asCaller(database)).write("in.csv", "n\n1\n100\n");
        String line = "call put --in ~/in.csv --resume";
        caller.run(line).exits(1);
        Shell.on(folder, database.url())
                .run("init --grant-to caller_" + database.name())
                .exits(0);
        caller.write("in.csv", Shell.numbers(2)).run(line).exits(0).prints("n,twice\n1,2\n2,4\n");
        assertThat(database.rows("SELECT n FROM t")).containsExactly("1", "2");
    }

    @Test
    void theFirstUseSaysWhichTablesItMakes() {
        Shell shell = Shell.on(folder, Shell.puts(Engine.POSTGRESQL).url()).write("in.csv", Shell.numbers(1));
        shell.run("call put --in ~/in.csv").exits(0).says("Made tables callpipe_checkpoint, callpipe_journal");
        assertThat(shell.run("call put --in ~/in.csv").exits(0).err()).doesNotContain("Made");
    }
}
