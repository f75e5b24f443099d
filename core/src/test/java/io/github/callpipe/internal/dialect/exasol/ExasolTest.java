package io.github.callpipe.internal.dialect.exasol;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.PaperCatalog;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.dialect.CatalogReader;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Arrays;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ExasolTest {
    @AutoClose
    private final PaperCatalog paper = new PaperCatalog(new ExasolDialect(), "paper.sql");

    ExasolTest() throws SQLException {}

    @Test
    void readsSignaturesFromTheText() throws SQLException {
        assertThat(paper.signatures())
                .containsExactly(
                        "function ETL.AGE(BORN date, RATE decimal(5, 2)) -> int",
                        "procedure ETL.LOAD(target any, ids array)",
                        "procedure ETL.TIDY()",
                        "function ETL.WORDS(line varchar(200)) -> set of (word varchar(20), N decimal(9,0))");
    }

    private String sql(String name, Object... arguments) throws SQLException {
        return new ExasolCaller(paper.link(), paper.routines(name).get(0)).sql(arguments);
    }

    @Test
    void argumentsAreConstants() throws SQLException {
        assertThat(sql("load", "it's'); --\\", Arrays.asList(1L, null)))
                .isEqualTo("EXECUTE SCRIPT \"ETL\".\"LOAD\"('it''s''); --\\', ARRAY(1, NULL))");
        assertThat(sql("tidy")).isEqualTo("EXECUTE SCRIPT \"ETL\".\"TIDY\"");
        assertThat(sql("age", LocalDate.of(2024, 2, 29), new BigDecimal("-1.50")))
                .isEqualTo("SELECT \"ETL\".\"AGE\"(DATE '2024-02-29', -1.50)");
        assertThat(new ExasolDialect().scripts(paper.link()).call("etl.load('t')", Routine.Kind.PROCEDURE, false))
                .isEqualTo("EXECUTE SCRIPT etl.load('t')");
    }

    @Test
    void aCommitShowsInTheText() throws SQLException {
        CatalogReader catalog = new ExasolDialect().catalog(paper.link());
        assertThat(catalog.hints(paper.routines("load").get(0)).evidenceOfSurvivingRollback())
                .contains("COMMIT");
        assertThat(catalog.hints(paper.routines("tidy").get(0)).evidenceOfSurvivingRollback())
                .isNull();
    }

    @Test
    void aScriptsBodyIsNotReadAsSql() throws SQLException {
        String lua = "CREATE OR REPLACE LUA SCRIPT s AS\n query([[it's; ]]); output(\"/*\")";
        assertThat(paper.split("OPEN SCHEMA etl;\n--/\n" + lua + "\n/\nEXECUTE SCRIPT s;"))
                .containsExactly("OPEN SCHEMA etl", lua, "EXECUTE SCRIPT s");
    }
}
