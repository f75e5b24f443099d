package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobTest {
    @TempDir
    Path folder;

    private Database database;
    private Shell shell;

    private void use(Engine engine) {
        database = Shell.puts(engine)
                .run(
                        "CREATE TABLE log (id serial, what text)",
                        engine.pick(
                                "CREATE PROCEDURE note(s text) LANGUAGE sql AS 'INSERT INTO log (what) VALUES (s)'",
                                "CREATE PROCEDURE note(s text) INSERT INTO log (what) VALUES (s)"));
        shell = Shell.on(folder, database.url());
    }

    private Shell.Result run(String job, String flags) {
        return shell.write("job.yaml", job).run("run ~/job.yaml " + flags);
    }

    private String log() {
        String log = String.join("", database.rows("SELECT what FROM log ORDER BY id"));
        database.run("DELETE FROM log");
        return log;
    }

    private static final String HOOKED = """
            rows: [{n: 1}, {n: 2}, {n: 100}]
            hooks:
              after-open: CALL note('o')
              before-validate: CALL note('v')
              after-validate: CALL note('w')
              before-loop: CALL note('[')
              before-iteration: CALL note('(')
              after-iteration: CALL note(')')
              before-commit: CALL note('<')
              after-commit: CALL note('>')
              after-loop: CALL note(']')
            steps: [{call: put}]
            """;

    @ParameterizedTest
    @EnumSource
    void hooksFireInOrderAndShareTheirTransactionsFate(Engine engine) {
        use(engine);
        run(HOOKED, "--limit 2 --batch 1").exits(0);
        assertThat(log()).isEqualTo("o[()<>()<>]");
        run(HOOKED, "--commit end --rejects ~/bad.csv").exits(3);
        assertThat(log()).isEqualTo("o[()()<>]");
        run(HOOKED, "--commit end").exits(1).says("row 3", "no hundreds");
        assertThat(log()).isEqualTo("o");
        run(HOOKED, "--dry-run --limit 2").exits(0);
        assertThat(log()).isEmpty();
        run(HOOKED.replaceFirst("rows.*", ""), "--arg n=1").exits(0);
        assertThat(log()).isEqualTo("o()<>");
        shell.run("check ~/job.yaml --arg n=1").exits(0);
        assertThat(log()).isEqualTo("ovw");
    }

    @ParameterizedTest
    @EnumSource
    void underACheckpointLoopHooksFireOnce(Engine engine) {
        use(engine);
        String flags = "--checkpoint c --out ~/out.csv --commit 2";
        run(HOOKED, flags).exits(1);
        run(HOOKED.replace("100", "3"), flags).exits(0);
        run(HOOKED.replace("100", "3"), flags).exits(0).says("finished");
        assertThat(log()).isEqualTo("o[()()<>o()<>]o");
    }

    @Test
    void aJobsHookOverridesItsConnections() {
        use(Engine.POSTGRESQL);
        run("""
                connections:
                  main:
                    url: ${env.CALLPIPE_DB}
                    hooks: {after-open: CALL note('a'), before-commit: CALL note('b'), after-commit: CALL note('c')}
                  unused: {url: "${env.NOT_SET}"}
                targets: [{db: main, table: public.t}]
                hooks: {before-commit: CALL note('B'), after-commit: ''}
                steps:
                  - execute: note('${action} ${connection_id} ${database_product_name} ${target_schema} ${target_table} ${targets[0]} ${1234567}')
                """, "").exits(0);
        assertThat(log()).isEqualTo("ajob main PostgreSQL public t public.t 1234567B");
    }

    @ParameterizedTest
    @EnumSource
    void severalStepsAreOneUnit(Engine engine) {
        use(engine);
        run("""
                query: SELECT 1 AS n UNION ALL SELECT 50 UNION ALL SELECT 3
                steps:
                  - call: put
                  - {name: again, call: put, map: {n: twice}}
                  - script:
                    sql: SELECT * FROM t
                    counts: {read: held}
                rejects: bad.csv
                """, "").exits(3).prints("n,twice,twice_1,held\n1,2,4,2\n3,6,12,4\n");
        assertThat(shell.read("bad.csv")).contains("50,2,45000,step again: no hundreds,true");
    }

    @ParameterizedTest
    @EnumSource
    void aQuerySeesTheHooksAndNotTheSteps(Engine engine) {
        use(engine);
        run("""
                hooks: {before-loop: "INSERT INTO t VALUES (1), (2)"}
                query: SELECT n FROM t ORDER BY n
                steps: [{call: put}]
                """, "--commit 1").exits(0).prints("n,twice\n1,2\n2,4\n");
        database.run(engine.pick(
                "CREATE PROCEDURE some_rows(OUT c refcursor) LANGUAGE plpgsql AS 'BEGIN OPEN c FOR SELECT 7 AS n; END'",
                "CREATE PROCEDURE some_rows() SELECT 7 AS n"));
        shell.run("call put --query '{call some_rows(" + engine.pick("NULL", "") + ")}'")
                .exits(0)
                .prints("n,twice\n7,14\n");
        shell.run("call put --query 'SELECT n FROM t WHERE false' --error-if-empty --stats ~/stats.json")
                .exits(1)
                .says("-119");
        assertThat(shell.read("stats.json")).contains("\"vendor_code\": -119");
        shell.run("call put --query-db demo --query 'VALUES (4)' --map n=C1")
                .exits(0)
                .prints("C1,twice\n4,8\n");
    }

    @ParameterizedTest
    @EnumSource
    void aVariableStaysTextInALiteral(Engine engine) {
        use(engine);
        shell.run("execute \"note('${who}')\" --var \"who=O'Neil \\'); ${x} \\\"")
                .exits(0);
        assertThat(log()).isEqualTo("O'Neil \\'); ${x} \\");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "${\"freemarker.template.utility.Execute\"?new()(\"id\")}",
                "<#include \"/etc/hostname\">",
                "${env?api.getClass()}",
                "${env.PATH.class.name}",
                "<#list 1.. as i>xxxxxxxxxxxxxxxx</#list>",
                "<#macro m><@m/></#macro><@m/>"
            })
    void aTemplateReachesNothing(String template) {
        Shell.on(folder, "demo")
                .write("job.yaml", "steps:\n  - call: shop.stock\n    arg:\n      sku: '" + template + "'\n")
                .run("run ~/job.yaml")
                .exits(2)
                .says("line 4");
    }

    @Test
    void allProblemsComeAtOnceWithTheirLines() {
        shell = Shell.on(folder, "demo");
        run("""
                comit: end
                batch: many
                commit: often
                out: ${regoin}.csv
                variables: {region: north}
                steps:
                  - call: a
                    reslut: x
                  - cal: b
                  - {name: a, script: , counts: [read]}
                hooks: {after-lop: x}
                batch: 2
                """, "")
                .exits(2)
                .says(
                        "line 1: There is no key 'comit'",
                        "Did you mean commit?",
                        "line 2: batch takes",
                        "line 3: commit takes",
                        "line 4",
                        "regoin",
                        "Did you mean region?",
                        "line 8",
                        "Did you mean result?",
                        "line 9",
                        "line 10: A script needs",
                        "named a already",
                        "line 11",
                        "after-loop",
                        "line 12: The key batch is given twice");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "steps: [",
                "- a",
                "",
                "a: *none",
                "steps: []\n---\nsteps: []",
                "connections:\n  a:\n    password: hunter2: x"
            })
    void whatIsNoJobIsRefused(String text) {
        assertThat(Shell.on(folder, "demo")
                        .write("job.yaml", text)
                        .run("run ~/job.yaml")
                        .exits(2)
                        .says("job.yaml")
                        .err())
                .doesNotContain("hunter2");
    }

    @Test
    void aJobPastTheLimitsIsRefused() {
        shell = Shell.on(folder, "demo");
        run("rows: " + "[".repeat(500), "").exits(2).says("100 levels");
        run(
                        "a0: &a0 [x, x]\n"
                                + IntStream.range(1, 40)
                                        .mapToObj(i -> "a%d: &a%1$d [*a%d, *a%2$d]\n".formatted(i, i - 1))
                                        .collect(joining()),
                        "")
                .exits(2)
                .says("2,000,000");
    }

    @Test
    void aPrintedJobRunsAsItsCommandDoes() {
        use(Engine.POSTGRESQL);
        shell.write("in.csv", "n\n1\n2\n");
        String url = database.url().replace("postgres@", "postgres:hunter2@");
        for (String line : List.of(
                "call note --arg 's=${a} <#if> 007: null' --result '' --field ''",
                "call note --arg s=007",
                "execute \"note('${v}')\" --var 'v=${w}'",
                "script --sql \"CALL note($$${x}$$ || '${y}' || :n)\" --counts read=r")) {
            String flags = " --in ~/in.csv --limit 1 --timeout 1.5 --db " + url;
            String direct = shell.run(line + flags).exits(0).out() + log();
            String job = shell.run(line + flags + " --print-job").exits(0).out();
            assertThat(job).doesNotContain("hunter2");
            assertThat(run(job, "").exits(0).out() + log()).as(job).isEqualTo(direct);
        }
    }

    @Test
    void aConnectionIsFoundInTheConfigFolder() {
        use(Engine.POSTGRESQL);
        new Shell(folder, Map.of("XDG_CONFIG_HOME", folder.toString(), "URL", database.url()))
                .write(
                        "callpipe/connections.yaml",
                        "shop:\n  url: ${env.URL}\n  hooks: {after-open: CALL note('hello')}\n")
                .run("call put --db shop --arg n=1")
                .exits(0);
        assertThat(log()).isEqualTo("hello");
    }

    @ParameterizedTest
    @EnumSource
    void checkFindsAllProblemsRunsNothingAndGrants(Engine engine) {
        use(engine);
        database.run(engine.pick("CREATE ROLE runner", "CREATE USER runner"));
        String job = """
                connections: {main: {url: "${env.CALLPIPE_DB}", runtime-user: runner}}
                db: main
                sources: [{table: t}]
                targets: [{table: log}]
                query: SELECT n FROM t
                steps:
                  - call: put
                  - script:
                    sql: INSERT INTO log (what) VALUES (:twice)
                """;
        shell.write("job.yaml", job.replace("(what)", "(wat)") + "  - call: nope\ncomit: 1\n")
                .run("check ~/job.yaml")
                .exits(2)
                .says(
                        "line 3: User runner lacks SELECT on t",
                        "lacks SELECT, INSERT, UPDATE, DELETE on log",
                        "line 8",
                        "wat",
                        "line 10",
                        "nope",
                        "comit",
                        "5 problems");
        shell.write("job.yaml", job).run("check ~/job.yaml --grant").exits(0).says("Granted");
        assertThat(JsonText.of(JsonText.parse(
                        shell.run("check ~/job.yaml --json").exits(0).out())))
                .isEqualTo(
                        "{'valid':true,'problems':[],'dependencies':[{'db':'main','kind':'source','table':'t'},{'db':'main','kind':'target','table':'log'},{'db':'main','kind':'unknown'}]}"
                                .replace('\'', '"'));
        assertThat(database.rows("SELECT * FROM t")).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void checkLooksAtHooksAndAllowsForWhatTheyMake(Engine engine) {
        use(engine);
        String job = "rows: [{n: 1}]\nsteps: [{script: , sql: \"INSERT INTO made VALUES (:n)\"}]\n";
        shell.write("job.yaml", job + "hooks: {before-loop: CREATE TEMPORARY TABLE made (n int)}")
                .run("check ~/job.yaml")
                .exits(0);
        shell.write("job.yaml", job + "hooks: {before-commit: selec 1, after-iteration: DELETE FROM nope}")
                .run("check ~/job.yaml")
                .exits(2)
                .says("3 problems");
    }

    @Test
    void whatWouldLoseOrMisreadRowsIsRefused() {
        use(Engine.POSTGRESQL);
        database.run("INSERT INTO t VALUES (1)");
        shell.run("call put --query 'DELETE FROM t RETURNING n'").exits(2).says("must not write");

        Database other = Database.fresh(Engine.MARIADB, "CREATE TABLE kept (n int) ENGINE = MyISAM");
        shell.run("call put --query 'SELECT n FROM t' --out-table kept --out-db " + other.url())
                .exits(2)
                .says("cannot roll back");
        assertThat(database.rows("SELECT n FROM t")).containsExactly("1");
    }

    @Test
    void groupsGetFilesOfTheirOwnInsideTheFolder() throws IOException {
        shell = Shell.on(folder, "demo")
                .write("in.csv", "who,customer_id\nann,1\n../in,3\nnone,2\nann,3\n")
                .write("ann.csv", "old\n");
        String line = "call shop.orders_of --in ~/in.csv --field order_no --group ";
        shell.run(line + "always --out ~/{who}.csv").exits(0);
        assertThat(shell.read("ann.csv")).isEqualTo("who,customer_id,order_no\nann,1,1\nann,1,2\nann,3,3\n");
        assertThat(shell.read("%2E.%2Fin.csv")).contains("../in,3,3");
        shell.run(line + "never --out ~/{order_no}/o.json").exits(0);
        assertThat((List<?>) JsonText.parse(shell.read("3/o.json"))).hasSize(2);
        shell.run(line + "always --format jsonl --limit 1")
                .exits(0)
                .prints("[{'who':'ann','customer_id':'1','order_no':1},{'who':'ann','customer_id':'1','order_no':2}]\n"
                        .replace('\'', '"'));
        shell.run(line + "always --out ~/{whom}.csv").exits(2).says("whom");
        shell.write("in.csv", "who,customer_id\nin,1\n")
                .run(line + "always --out ~/{who}.csv")
                .exits(1)
                .says("another file of this job");
    }
}
