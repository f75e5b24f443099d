package io.github.callpipe.internal.dialect.db2;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.PaperCatalog;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Db2Test {
    @AutoClose
    private final PaperCatalog paper = new PaperCatalog(new Db2Dialect(), "paper.sql");

    Db2Test() throws SQLException {}

    @Test
    void readsModulesDistinctTypesAndTables() throws SQLException {
        assertThat(paper.signatures())
                .containsExactly(
                        "function SHOP.NET(GROSS SHOP.MONEY, TAG character(4)) -> decfloat(34)",
                        "procedure SHOP.TILL.PAY(INOUT BALANCE decimal(9,2), NOTE varchar(20) DEFAULT 'none', OUT STAMP timestamp(6))",
                        "function SHOP.RECENT() -> set of (ID integer, DUE date)");
        assertThat(paper.routines("net").get(0).parameters())
                .extracting(p -> p.type().kind() + " " + p.type().size())
                .containsExactly("DECIMAL 9", "BINARY 4");
    }

    @Test
    void castsChooseAFunctionsOverload() throws SQLException {
        assertThat(Db2Dialect.callSql(paper.invocation("pay", "NOTE")).sql())
                .isEqualTo("CALL \"SHOP\".\"TILL\".\"PAY\"(?, DEFAULT, ?)");
        assertThat(Db2Dialect.callSql(paper.invocation("net")).sql())
                .isEqualTo(
                        "VALUES \"SHOP\".\"NET\"(CAST(? AS \"SHOP\".\"MONEY\"), CAST(? AS CHARACTER(4) FOR BIT DATA))");
        assertThat(Db2Dialect.callSql(paper.invocation("recent")).sql())
                .isEqualTo("SELECT * FROM TABLE(\"SHOP\".\"RECENT\"()) AS r");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            COMMIT ON RETURN NO BEGIN SAVEPOINT a ON ROLLBACK RETAIN CURSORS; ROLLBACK TO SAVEPOINT a; END | N |
            BEGIN COMMIT; END   | N | SHOP.TILL.PAY commits
            BEGIN END           | Y | SHOP.TILL.PAY commits
            BEGIN ROLLBACK; END | N | SHOP.TILL.PAY has ROLLBACK
            """)
    void aProcedureThatEndsTheTransactionIsKnown(String text, String onReturn, String evidence) throws SQLException {
        paper.link().update("UPDATE SYSCAT.ROUTINES SET TEXT = ?, COMMIT_ON_RETURN = ?", text, onReturn);
        assertThat(new Db2Catalog(paper.link())
                        .hints(paper.routines("pay").get(0))
                        .evidenceOfSurvivingRollback())
                .isEqualTo(evidence);
    }

    @Test
    void aCommentChangesTheTerminator() throws SQLException {
        assertThat(
                        paper.split(
                                "VALUES 1;\n--#SET TERMINATOR @\nCREATE PROCEDURE p() BEGIN CALL q('@'); END@\n--#SET TERMINATOR ;\nVALUES 2;"))
                .containsExactly("VALUES 1", "CREATE PROCEDURE p() BEGIN CALL q('@'); END", "VALUES 2");
    }
}
