package io.github.callpipe.internal.dialect.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.microsoft.sqlserver.jdbc.SQLServerDataTable;
import io.github.callpipe.PaperCatalog;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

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
        assertThat(SqlServerDialect.text(paper.invocation("place", "Note")).sql())
                .isEqualTo("{? = call [dbo].[Place](?, DEFAULT, ?, ?)}");
        assertThat(SqlServerDialect.text(paper.invocation("cost]", "rate")).sql())
                .isEqualTo("SELECT [dbo].[cost]]](?, DEFAULT)");
        assertThat(SqlServerDialect.text(paper.invocation("recent")).sql()).isEqualTo("SELECT * FROM [dbo].[Recent]()");
    }

    @Test
    void anArrayOfObjectsFillsTheDriversTable() throws SQLException {
        Type lines = paper.routines("place").get(0).parameters().get(0).type();
        Object rows = new Converter(Type.TEXT, lines, new Literals() {})
                .convert("[{\"qty\": 2, \"sku\": \"LAMP\", \"due\": \"2024-02-29\"}]");
        SQLServerDataTable table = (SQLServerDataTable)
                new SqlServerValues().table(SQLServerDataTable.class, (List<?>) rows, lines.attributes());
        assertThat(table.getIterator().next().getValue()).containsExactly("LAMP", 2, "2024-02-29");
        assertThat(lines.sql()).isEqualTo("[dbo].[Line]");
    }

    @Test
    void aDatetimeThatWouldBeRoundedIsRefused() throws SQLException {
        Converter at = new Converter(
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
