package io.github.callpipe;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** The examples of docs/library.md. */
class LibraryExampleTest {
    private final Database database = Database.fresh(
            Engine.POSTGRESQL,
            "CREATE TABLE orders (sku text, qty int CHECK (qty > 0))",
            "CREATE FUNCTION quote(sku text, qty int, OUT total numeric) LANGUAGE sql RETURN 2.50 * qty",
            "CREATE PROCEDURE place_order(sku text, qty int) LANGUAGE sql AS 'INSERT INTO orders VALUES (sku, qty)'");
    private final DataSource dataSource = new Sql(database.jdbcUrl()).dataSource();

    @Test
    void theExamplesRun() throws SQLException {
        // example
        List<Map<String, Object>> orders = List.of(Map.of("sku", "LAMP", "qty", 4), Map.of("sku", "DESK", "qty", 0));

        List<Row> quotes = Callpipe.on(dataSource).call("quote").list(orders);
        BigDecimal total = quotes.get(0).get("total", BigDecimal.class);
        // end
        assertThat(total).isEqualTo("10.00");

        // example
        List<Row> rejects = new ArrayList<>();
        try (Connection connection = dataSource.getConnection()) {
            connection.setAutoCommit(false);
            Callpipe.on(connection).call("place_order").rejects(rejects::add).run(orders);
            connection.commit();
        }
        // end
        assertThat(rejects).extracting(row -> row.get("error_code")).containsExactly("23514");
        assertThat(database.rows("SELECT * FROM orders")).containsExactly("LAMP|4");
    }

    @Test
    void theManualShowsTheseExamples() throws IOException {
        Path project = Path.of(System.getProperty("callpipe.project"));
        String source =
                Files.readString(project.resolve("core/src/test/java/io/github/callpipe/LibraryExampleTest.java"));
        List<String> examples = Pattern.compile("(?s)// example\n(.*?) +// end")
                .matcher(source)
                .results()
                .map(found -> found.group(1).stripIndent().replaceAll("(?m)^ {8}", ""))
                .toList();
        assertThat(examples).hasSize(2);
        assertThat(Files.readString(project.resolve("docs/library.md"))).contains(examples);
        assertThat(Files.readString(project.resolve("README.md"))).contains(examples.get(0));
    }

    @Test
    void anotherThreadCanCancelARun() {
        Call call = Callpipe.on(dataSource).call("pg_sleep").arg("1", 60);
        CompletableFuture<CallpipeException> run = CompletableFuture.supplyAsync(() -> Fixtures.failure(call::once));
        while (!run.isDone()
                && database.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
                        .isEmpty()) {
            LockSupport.parkNanos(10_000_000);
        }
        call.cancel();
        assertThat(run.join()).matches(CallpipeException::isStopped);
    }
}
