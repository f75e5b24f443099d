package io.github.callpipe.internal.dialect.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.PaperCatalog;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.sql.SqlTokens;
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
        assertThat(singleCall("place", "Note"))
                .isEqualTo(
                        "DECLARE @callpipe_result INT, @callpipe3 decimal(9,2) = ?; EXEC @callpipe_result = [dbo].[Place] ?, DEFAULT,"
                                + " @callpipe3 OUTPUT, ?; SELECT @callpipe_result AS r, @callpipe3");
        assertThat(singleCall("cost]", "rate")).isEqualTo("SELECT [dbo].[cost]]](?, DEFAULT) AS r");
        assertThat(singleCall("recent")).isEqualTo("SELECT * FROM [dbo].[Recent]()");
    }

    private String singleCall(String routine, String... defaulted) throws SQLException {
        return new SqlServerCallSql(paper.invocation(routine, defaulted))
                .singleCall("r")
                .sql();
    }

    private static SqlServerSourceTraits traits(String sql) {
        return new SqlServerSourceTraits(new SqlTokens(sql, SqlServerDialect.SYNTAX));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SELECT 1                                                         | true
            SELECT @a                                                        | true
            SELECT @a = 1 (SELECT 2)                                         | true
            IF @a = 1 SELECT 2 ELSE (SELECT 3)                               | true
            WITH c AS (SELECT 1 AS n) SELECT n FROM c                        | true
            INSERT t VALUES (1) SELECT SCOPE_IDENTITY()                      | true
            INSERT t (SELECT 1) SELECT 2                                     | true
            SELECT 1 FETCH c INTO @a                                         | true
            DELETE t OUTPUT deleted.n WHERE n = 1 INSERT INTO u VALUES (1)   | true
            FETCH NEXT FROM c                                                | true
            SELECT TOP (1) @a = n, @b = (SELECT 1) FROM t                    | false
            INSERT INTO t (n) SELECT 1 UNION ALL SELECT 2                    | false
            SELECT n INTO #t FROM t WHERE EXISTS (SELECT 1)                  | false
            UPDATE t SET n = (SELECT 1) OUTPUT inserted.n INTO @seen         | false
            DECLARE c CURSOR LOCAL FOR SELECT 1 FETCH NEXT FROM c INTO @a    | false
            DELETE t EXEC p @select, @output OUTPUT                          | false
            """)
    void theSourceShowsWhetherRowsMayBeSent(String sql, boolean sends) {
        assertThat(traits(sql).maySendResultSets()).isEqualTo(sends);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            INSERT t VALUES (1) IF @@ERROR <> 0 BEGIN ROLLBACK RETURN 1 END INSERT u VALUES (1) |
            RAISERROR('no', 16, 1) RETURN                                                       |
            DECLARE c CURSOR LOCAL FOR SELECT 1 DECLARE @c CURSOR                               |
            BEGIN TRY RAISERROR('no', 16, 1) END TRY BEGIN CATCH ROLLBACK EXEC log END CATCH    |
            DELETE t IF @@ERROR <> 0 BEGIN ROLLBACK INSERT log VALUES (1) END                   | goes on after its ROLLBACK
            DELETE t IF @@ROWCOUNT = 0 BEGIN ROLLBACK INSERT log VALUES (1) END                 | goes on after its ROLLBACK
            BEGIN CATCH ROLLBACK INSERT INTO log SELECT 1 END CATCH                             |
            BEGIN CATCH ROLLBACK INSERT log VALUES (1) DELETE t END CATCH                       | goes on after its ROLLBACK
            BEGIN CATCH ROLLBACK EXEC log IF @a = 1 RETURN DELETE t END CATCH                   | goes on after its ROLLBACK
            RAISERROR('no', 16, 1) PRINT 'why'                                                  | has a PRINT
            DECLARE c CURSOR FOR SELECT 1                                                       | closes a global cursor
            SET CONTEXT_INFO 0x                                                                 | uses CONTEXT_INFO
            DELETE far.shop.dbo.t                                                               | uses a linked server
            """)
    void theSourceShowsWhatAHandlerAroundTheCallWouldSkip(String sql, String work) {
        assertThat(traits(sql).describeWorkAfterError()).isEqualTo(work);
    }

    @Test
    void textThatTheServerWouldCutOrReplaceIsRefused() {
        SqlServerLiterals literals = new SqlServerLiterals();
        Type western = Type.TEXT.sized(3, Type.OPEN).named("varchar(3)", "varchar(3) /* code page 1252 */");
        Type japanese = western.named("varchar(3)", "varchar(3) /* code page 932 */");
        literals.checkValue("ë€x", western);
        assertThatThrownBy(() -> literals.checkValue("ł", western)).hasMessageContaining("windows-1252");
        assertThatThrownBy(() -> literals.checkValue("日本", japanese)).hasMessageContaining("4 bytes");
        assertThatThrownBy(() -> literals.checkValue("ab😀", SqlServerTypes.parse("nvarchar(3)")))
                .hasMessageContaining("4 UTF-16 units");
    }

    @Test
    void aValueInABlockWithATemporaryTableStaysText() {
        assertThat(SqlServerValues.declareWithValue("@v", new ScriptSupport.BindValue("a'\\\nb", Type.TEXT)))
                .isEqualTo(
                        "DECLARE @v nvarchar(max) = CAST(CAST(N'' AS NVARCHAR(MAX)) + N'a''\\' + N'\nb' AS nvarchar(max)); ");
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
        assertThat(paper.hints(script)
                        .without(RoutineHint.WRITES_AFTER_ROLLBACK)
                        .evidence()
                        .keySet())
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

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            BEGIN TRAN INSERT t VALUES (1) COMMIT                            | false | true
            BEGIN TRAN INSERT t VALUES (1) COMMIT IF @a = 1 COMMIT           | true  | true
            BEGIN TRAN IF @a = 1 BEGIN COMMIT TRAN; RETURN END COMMIT        | false | false
            SET XACT_ABORT ON INSERT t VALUES (1) COMMIT                     | true  | false
            SET XACT_ABORT ON RAISERROR(@a, 16, 1) COMMIT                    | true  | true
            BEGIN TRY DELETE t END TRY BEGIN CATCH RETURN END CATCH COMMIT   | true  | false
            BEGIN TRY DELETE t END TRY BEGIN CATCH DELETE u END CATCH COMMIT | true  | true
            SET @a = @a * @a COMMIT                                          | true  | true
            IF @@TRANCOUNT = 0 BEGIN TRAN; COMMIT                            | true  | false
            IF @a = 1 BEGIN BEGIN TRAN END COMMIT                            | true  | false
            IF @a = 1 BEGIN BEGIN TRAN COMMIT END                            | false | false
            IF @a = 1 RETURN; BEGIN TRAN COMMIT                              | false | false
            BEGIN TRAN WHILE @a = 1 COMMIT                                   | true  | false
            WHILE @a = 1 BEGIN BEGIN TRAN COMMIT END                         | false | false
            IF @a = 1 GOTO done; BEGIN TRAN; done: COMMIT                    | true  | false
            BEGIN TRY BEGIN TRAN COMMIT END TRY BEGIN CATCH THROW END CATCH  | false | false
            """)
    void theSourceShowsWhetherACommitMayFollowAnError(String sql, boolean isStray, boolean ignoresErrors) {
        assertThat(new SqlServerCommitNesting(new SqlTokens(sql, SqlServerDialect.SYNTAX)).hasStrayCommit())
                .isEqualTo(isStray);
        assertThat(traits(sql).mayIgnoreErrors()).isEqualTo(ignoresErrors);
    }
}
