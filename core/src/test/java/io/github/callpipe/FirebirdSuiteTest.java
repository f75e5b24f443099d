package io.github.callpipe;

import static io.github.callpipe.Fixtures.column;
import static io.github.callpipe.Fixtures.failure;
import static io.github.callpipe.Fixtures.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Firebird;
import io.github.callpipe.testkit.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("server")
class FirebirdSuiteTest extends DialectSuite {
    @Override
    Sql open() {
        return Firebird.fresh(Fixtures.script("suite-firebird.sql"));
    }

    @Override
    Set<Ability> lacks() {
        return Set.of(Ability.INOUT, Ability.SEVERAL_SETS);
    }

    @Override
    String raised() {
        return "HY000";
    }

    @Override
    String zone() {
        return null;
    }

    @Override
    List<String> echoes(String name, String type) {
        return Stream.of(
                        "FUNCTION %s0(v %s) RETURNS %2$s AS BEGIN RETURN v; END",
                        "PROCEDURE %s1(v %s) RETURNS (\"result\" %2$s) AS BEGIN \"result\" = v; END",
                        "PROCEDURE %s2(v %s) RETURNS (\"result\" %2$s) AS BEGIN \"result\" = v; SUSPEND; END")
                .map(routine -> "CREATE " + routine.formatted(name, type))
                .toList();
    }

    /** Version 3 has 18 digits in a number, and four in a second. */
    @Override
    List<Trip> trips() {
        return common(
                        "timestamp",
                        same("decimal(18,4)", "-12345678901234.5678"),
                        refused("decimal(5,2)", "1.005"),
                        refused("varchar(3)", "four"),
                        same("char(3)", "é a"),
                        new Trip("boolean", "no", "false"),
                        same("float", "1.2345678"),
                        same("timestamp", "1999-12-31T23:59:59.0001"),
                        same("time", "10:00:00.1234"),
                        refused("timestamp", "1999-12-31T23:59:59.00001"),
                        same("varchar(4) character set octets", "\\x00ff"),
                        same("blob sub_type text", "Zoë 😀"),
                        same("blob", "\\x0001"))
                .stream()
                .filter(trip ->
                        !trip.type().equals("decimal(38,10)") && !trip.in().endsWith(".000001"))
                .toList();
    }

    @Test
    void anExecutableProcedureGivesOutValues() {
        assertThat(json(TestCall.of(callpipe, "pay").arg("amount", "0.25").list(column("balance", "1.00", "0.10"))))
                .containsExactly(
                        "{'balance':'1.00','left':0.75,'paid':1}", "{'balance':'0.10','left':null,'paid':null}");
    }

    @Test
    void membersOfPackagesTakeTheirDefaults() {
        sql.run(
                "CREATE PACKAGE tools AS BEGIN FUNCTION greet(a VARCHAR(9) = 'it''s ', b VARCHAR(9) DEFAULT 'me') RETURNS VARCHAR(20); PROCEDURE idle; END",
                "CREATE PACKAGE BODY tools AS BEGIN FUNCTION hidden RETURNS INT AS BEGIN RETURN 1; END"
                        + " FUNCTION greet(a VARCHAR(9), b VARCHAR(9)) RETURNS VARCHAR(20) AS BEGIN RETURN a || b; END PROCEDURE idle AS BEGIN END END");
        assertThat(TestCall.of(callpipe, "tools.greet").arg("b", "you").once().get(0))
                .containsEntry("result", "it's you");
        assertThat(TestCall.of(callpipe, "tools.idle").once()).hasSize(1);
        assertThat(failure(() -> TestCall.of(callpipe, "tools.hidden").once()).isRefused())
                .isTrue();
    }

    @Test
    void aSelectableProcedureIsReadToItsEnd() {
        sql.run(
                "CREATE PROCEDURE fill(n INT) RETURNS (i INT) AS BEGIN i = 0; WHILE (i < n) DO BEGIN i = i + 1; SUSPEND; INSERT INTO t VALUES (:i); END"
                        + " IF (n = 3) THEN EXCEPTION hundred; END");
        List<Row> rejects = new ArrayList<>();
        assertThat(TestCall.of(callpipe, "fill")
                        .commitAtEnd()
                        .rejects(rejects::add)
                        .list(column("n", 2500, 3, 1)))
                .hasSize(2501);
        assertThat(rejects).hasSize(1);
        assertThat(sql.rows("SELECT COUNT(*) FROM t")).containsExactly("2501");
    }
}
