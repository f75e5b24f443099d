package io.github.callpipe.internal.dialect.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.PaperCatalog;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlServerTest {
    @AutoClose
    private final PaperCatalog paper = new PaperCatalog(new SqlServerDialect(), "paper.sql");

    SqlServerTest() throws SQLException {}

    @Test
    void readsDefaultsFromTheDefinition() throws SQLException {
        assertThat(paper.signatures())
                .containsExactly(
                        "procedure dbo.Place(Lines dbo.Line, Note nvarchar(20) DEFAULT N'a, b', INOUT Total decimal(9,2), Day date) -> int",
                        "function dbo.Recent() -> set of (note nvarchar(max))",
                        "function dbo.\"cost]\"(at datetime, rate money DEFAULT -1.5) -> bit");
        assertThat(paper.routines("PLACE").get(0).comment()).isEqualTo("Places an order.");
    }

    @Test
    void aProcedureGivesItsStatus() throws SQLException {
        assertThat(SqlServerCaller.callSql(paper.invocation("place", "Note")).sql())
                .isEqualTo(
                        "DECLARE @status INT; EXEC @status = [dbo].[Place] ?, DEFAULT, ?, ?; SELECT @status AS callpipe_result");
        assertThat(SqlServerCaller.callSql(paper.invocation("cost]", "rate")).sql())
                .isEqualTo("SELECT [dbo].[cost]]](?, DEFAULT) AS callpipe_result");
        assertThat(SqlServerCaller.callSql(paper.invocation("recent")).sql())
                .isEqualTo("SELECT * FROM [dbo].[Recent]()");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            BEGIN TRY BEGIN TRAN; DELETE t; COMMIT END TRY BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; THROW END CATCH |
            SELECT @commit, [commit], 'COMMIT' -- COMMIT              |
            EXECUTE AS USER = 'x'; GRANT EXECUTE ON p TO x; EXEC Place |
            UPDATE t SET n = 1 IF @@TRANCOUNT > 0 COMMIT              | COMMITS
            BEGIN TRAN; WHILE (@@TRANCOUNT <> 0) BEGIN COMMIT END     | COMMITS
            BEGIN TRAN; DELETE t; ROLLBACK                            | NEEDS_AUTO_COMMIT
            IF DB_ID('x') IS NULL CREATE DATABASE x                   | NEEDS_AUTO_COMMIT
            IF @@TRANCOUNT > 0 BEGIN; THROW 50000, 'no', 1; END       | NEEDS_AUTO_COMMIT
            SET TRANSACTION ISOLATION LEVEL SNAPSHOT                  | NEEDS_AUTO_COMMIT
            SET IMPLICIT_TRANSACTIONS OFF; ROLLBACK; DELETE t         | COMMITS
            EXEC (@sql)                                               | OPAQUE
            EXEC sp_executesql @sql                                   | OPAQUE
            EXEC far.shop.dbo.Place                                   | OPAQUE
            """)
    void theSourceShowsWhatWouldBreakATransaction(String script, RoutineHint routineHint) throws SQLException {
        assertThat(paper.hints(script).evidence().keySet())
                .containsExactlyElementsOf(Stream.ofNullable(routineHint).toList());
    }

    @Test
    void aDatetimeThatWouldBeRoundedIsRefused() throws SQLException {
        ValueConverter at = new ValueConverter(
                Type.TEXT,
                paper.routines("cost]").get(0).parameters().get(0).type(),
                new SqlServerDialect().literals());
        assertThat(at.convert("2024-01-01 00:00:00.997")).hasToString("2024-01-01T00:00:00.997");
        assertThatThrownBy(() -> at.convert("2024-01-01 00:00:00.999")).hasMessageContaining("rounded");
    }

    @Test
    void onlyGoEndsABatch() throws SQLException {
        assertThat(
                        paper.split(
                                "DECLARE @a int; SELECT [it's;\nGO\n]]] FROM t;\ngo\n/* /* */\nGO\n*/ INSERT t DEFAULT VALUES\nGO 2 -- twice\nGO\nSELECT 1 AS go"))
                .containsExactly(
                        "DECLARE @a int; SELECT [it's;\nGO\n]]] FROM t;",
                        "INSERT t DEFAULT VALUES",
                        "INSERT t DEFAULT VALUES",
                        "SELECT 1 AS go");
    }
}
