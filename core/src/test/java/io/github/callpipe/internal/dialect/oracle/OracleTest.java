package io.github.callpipe.internal.dialect.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.PaperCatalog;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.plan.match.RoutineFinder;
import io.github.callpipe.internal.sql.SqlInterpolator;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OracleTest {
    @AutoClose
    private final PaperCatalog paper = new PaperCatalog(new OracleDialect(), "paper.sql");

    OracleTest() throws SQLException {}

    @Test
    void readsPackagesOverloadsAndDefaults() throws SQLException {
        assertThat(paper.signatures())
                .containsExactly(
                        "procedure HR.HIRE(WHO \"HR\".EMP%ROWTYPE, NOTES HR.PAY.NOTES)",
                        "procedure HR.PAY.RAISE_BY(P_RATE number DEFAULT …, INOUT P_SALARY number, OUT P_LOG ref cursor)",
                        "procedure HR.PAY.RAISE_BY(P_FROM date, P_ALL pl/sql boolean)",
                        "procedure HR.PAY.IDLE()",
                        "function HR.STAFF() -> set of HR.PERSON",
                        "function HR.TEAM_OF(BOSS HR.PERSON) -> HR.PEOPLE");
    }

    @Test
    void readsNestedTypesWithTheirSizes() throws SQLException {
        List<Field> person = paper.routines("team_of").get(0).returns().attributes();
        assertThat(person)
                .extracting(part -> part.name() + " " + part.type().kind())
                .containsExactly("NAME TEXT", "PAY DECIMAL", "PHONES ARRAY");
        assertThat(person.get(1).type().scale()).isEqualTo(2);
        assertThat(person.get(2).type().element().size()).isEqualTo(12);
    }

    @Test
    void aTypeHasTheNameThatTheDriverTakesAndAnIndexOfTextIsNoArray() throws SQLException {
        paper.link()
                .execute(
                        "INSERT INTO ALL_PLSQL_COLL_TYPES (OWNER, PACKAGE_NAME, TYPE_NAME, ELEM_TYPE_NAME, INDEX_BY)"
                                + " VALUES ('HR', 'PAY', 'Two Words', 'NUMBER', NULL), ('HR', 'PAY', 'BY_NAME', 'NUMBER', 'VARCHAR2')");
        OracleTypes types = new OracleTypes(paper.link());
        assertThat(types.userDefined(List.of("HR", "PAY", "Two Words")).name())
                .isEqualTo("\"HR\".\"PAY\".\"Two Words\"");
        assertThat(types.userDefined(List.of("HR", "PAY", "BY_NAME")).kind()).isEqualTo(Type.Kind.OTHER);
    }

    @Test
    void anInvalidNumberIsTheRowsFault() {
        assertThat(new OracleTransactions().isSyntaxOrAccessError(new Failure("42000", 1722, "invalid number")))
                .isFalse();
        assertThat(new OracleTransactions().isSyntaxOrAccessError(new Failure("42000", 942, "no such table")))
                .isTrue();
    }

    @Test
    void callsByNameAndLeavesDefaultsOut() throws SQLException {
        assertThat(OracleCallBuilder.callSql(paper.invocation("raise_by", "P_RATE"))
                        .sql())
                .isEqualTo("BEGIN \"HR\".\"PAY\".\"RAISE_BY\"(\"P_SALARY\" => ?, \"P_LOG\" => ?); END;");
        assertThat(OracleCallBuilder.callSql(paper.invocation("team_of")).sql())
                .isEqualTo("BEGIN ? := \"HR\".\"TEAM_OF\"(\"BOSS\" => ?); END;");
        assertThat(OracleCallBuilder.callSql(paper.invocation("staff")).sql())
                .isEqualTo("SELECT * FROM TABLE(\"HR\".\"STAFF\"())");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            team          | BEGIN ? := "APP"."TEAM"("BOSS" => ?); END;
            wages.idle    | BEGIN "WAGES"."IDLE"(); END;
            my_wages.idle | BEGIN "APP"."MY_WAGES"."IDLE"(); END;
            """)
    void synonymsAreFollowed(String name, String call) throws SQLException {
        assertThat(new RoutineFinder(new OracleCatalog(paper.link())).findOverloads(name, null))
                .extracting(routine -> OracleCallBuilder.callSql(
                                new CallShape(routine, routine.inputs(), RoutineHints.NONE, List.of()))
                        .sql())
                .containsExactly(call);
    }

    @Test
    void aSynonymThatLeadsAwayOrInACircleIsNoRoutine() throws SQLException {
        assertThat(paper.routines("far")).isEmpty();
        assertThat(paper.routines("round")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            BEGIN hr.pay.raise_by(1); END;                          | COMMITS
            CALL my_wages.raise_by(1)                               | COMMITS
            BEGIN wages.idle; END;                                  | PRINTS
            BEGIN hr.hire(1); END;                                  | OPAQUE
            BEGIN x := hr.secret.f(1); END;                         | OPAQUE
            BEGIN unseen(1); END;                                   | OPAQUE
            BEGIN hire@far(1); END;                                 | OPAQUE
            BEGIN IF wages.raise_by(1) THEN x.extend; END IF; END;  | COMMITS
            DECLARE PROCEDURE log IS PRAGMA AUTONOMOUS_TRANSACTION; BEGIN COMMIT; END; BEGIN log; END; |
            DECLARE PROCEDURE log IS PRAGMA AUTONOMOUS_TRANSACTION; BEGIN COMMIT; END; BEGIN ROLLBACK; END; | ROLLS_BACK
            BEGIN ROLLBACK; END;                                    | ROLLS_BACK
            BEGIN ROLLBACK TO a; x := nvl(y, 'COMMIT'); END;        |
            BEGIN EXECUTE IMMEDIATE 'truncate table t'; END;        | COMMITS
            BEGIN EXECUTE IMMEDIATE 'alter session set a = 1'; END; | OPAQUE
            DECLARE PRAGMA AUTONOMOUS_TRANSACTION; BEGIN NULL; END; | COMMITS
            """)
    void theSourceOfEachMemberIsReadByItself(String script, RoutineHint routineHint) throws SQLException {
        assertThat(paper.hints(script).evidence().keySet())
                .containsExactlyElementsOf(Stream.ofNullable(routineHint).toList());
    }

    @Test
    void aRoutineThatCommitsIsNamed() throws SQLException {
        assertThat(new OracleCatalog(paper.link())
                        .hints(paper.routines("raise_by").get(0))
                        .evidenceOfSurvivingRollback())
                .isEqualTo("HR.PAY.SAVE has COMMIT");
    }

    @Test
    void aValueCannotEndAQuotedString() {
        assertThat(SqlInterpolator.fill(
                        "q'[it's %1$s]' || Nq'!%1$s!'".formatted(SqlInterpolator.VALUE_MARKER),
                        List.of("a]' \\", "b!'").iterator(),
                        OracleDialect.SYNTAX))
                .isEqualTo("'it''s a]'' \\' || N'b!'''");
    }

    @Test
    void anErrorKeepsItsNumberAndLosesItsStack() {
        Failure failure = new OracleTransactions()
                .parseError(new SQLException(
                        "ORA-20001: no stock\nORA-06512: at \"HR.PAY\", line 4\nORA-06512: at line 1\n\nhttps://docs.oracle.com/error-help/db/ora-20001/",
                        "72000",
                        20_001));
        assertThat(failure.message()).isEqualTo("ORA-20001: no stock");
        for (String code : List.of("20001", "-20001", "ora-20001")) {
            assertThat(OnError.parse(Map.of(code, "stop")).actionFor(failure.sqlState(), failure.vendorCode()))
                    .isEqualTo(OnError.ErrorAction.STOP);
        }
        assertThat(OnError.parse(Map.of("ORA-00001", "stop")).actionFor("23000", 1))
                .isEqualTo(OnError.ErrorAction.STOP);
    }

    @Test
    void aBlockRunsToTheSlashAndKeepsItsSemicolon() throws SQLException {
        String body =
                "CREATE OR REPLACE EDITIONABLE PACKAGE BODY p AS\n x NUMBER := 4\n / 2;\n PROCEDURE a IS BEGIN NULL; END;\nEND;";
        assertThat(paper.split("CREATE TABLE type (function INT);\nINSERT INTO t VALUES (q'[it's; ]', nq'!a;!');\n"
                        + body + "\r\n / \r\nSELECT 1 FROM dual\n/\ndeclare n number; begin null; end;\n"))
                .containsExactly(
                        "CREATE TABLE type (function INT)",
                        "INSERT INTO t VALUES (q'[it's; ]', nq'!a;!')",
                        body,
                        "SELECT 1 FROM dual",
                        "declare n number; begin null; end;");
    }
}
