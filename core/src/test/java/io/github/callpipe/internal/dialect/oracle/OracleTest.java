package io.github.callpipe.internal.dialect.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.PaperCatalog;
import io.github.callpipe.catalog.Field;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class OracleTest {
    @AutoClose
    private final PaperCatalog paper = new PaperCatalog(new OracleDialect(), "paper.sql");

    OracleTest() throws SQLException {}

    @Test
    void readsPackagesOverloadsAndDefaults() throws SQLException {
        assertThat(paper.signatures())
                .containsExactly(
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
    void callsByNameAndLeavesDefaultsOut() throws SQLException {
        assertThat(OracleDialect.text(paper.invocation("raise_by", "P_RATE")).sql())
                .isEqualTo("BEGIN \"HR\".\"PAY\".\"RAISE_BY\"(\"P_SALARY\" => ?, \"P_LOG\" => ?); END;");
        assertThat(OracleDialect.text(paper.invocation("team_of")).sql())
                .isEqualTo("BEGIN ? := \"HR\".\"TEAM_OF\"(\"BOSS\" => ?); END;");
        assertThat(OracleDialect.text(paper.invocation("staff")).sql())
                .isEqualTo("SELECT * FROM TABLE(\"HR\".\"STAFF\"())");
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
