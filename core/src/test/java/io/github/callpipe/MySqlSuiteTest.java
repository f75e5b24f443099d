package io.github.callpipe;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.MySql;
import io.github.callpipe.testkit.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** MySQL, through MariaDB's driver. */
@Tag("server")
class MySqlSuiteTest extends MariaDbSuiteTest {
    @Override
    Sql open() {
        return with(
                new Sql(MySql.fresh().jdbcUrl() + "&useServerPrepStmts=true&allowMultiQueries=true"),
                "suite-mariadb.sql");
    }

    /** Its default sql_mode takes no zero dates, and it keeps JSON in a form of its own. */
    @Override
    List<Trip> trips() {
        return super.trips().stream()
                .filter(trip -> !trip.type().equals("uuid") && !trip.in().matches("\\d{4}-\\d\\d-00.*|\\{.b.*"))
                .toList();
    }

    @Test
    void aFunctionThatOnlyReadsIsBatchedWithItsErrorsAtTheirRows() {
        sql.run(
                "CREATE FUNCTION picky(n INT) RETURNS INT BEGIN IF n % 700 = 0 THEN SIGNAL SQLSTATE '45000'; END IF; RETURN 2 * n; END");
        List<Row> output = new ArrayList<>();
        List<Row> rejects = new ArrayList<>();
        Summary summary = TestCall.of(callpipe, "picky").rejects(rejects::add).run(Fixtures.numbers(3000), output::add);
        assertThat(rejects).extracting(row -> row.get("error_row")).containsExactly(700L, 1400L, 2100L, 2800L);
        assertThat(output)
                .extracting(row -> row.get("result"))
                .containsExactlyElementsOf(LongStream.rangeClosed(1, 3000)
                        .filter(n -> n % 700 != 0)
                        .mapToObj(n -> 2 * n)
                        .toList());
        assertThat(summary.roundTrips()).isLessThan(1500);
    }

    @Test
    void aProcedureThatWritesSharesARoundTripIfTheUrlAllowsIt() {
        assertThat(TestCall.of(callpipe, "put").run(Fixtures.numbers(90)).commits())
                .isLessThan(30);
        sql.run("DELETE FROM t");
        List<String> notes = new ArrayList<>();
        assertThat(TestCall.of(
                                Callpipe.on(new Sql(sql.url().replace("&allowMultiQueries=true", "")).dataSource()),
                                "put")
                        .messages(notes::add)
                        .run(Fixtures.numbers(5))
                        .commits())
                .isEqualTo(5);
        assertThat(notes).singleElement().asString().contains("allowMultiQueries=true");
    }
}
