package io.github.callpipe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Sql;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Input rows and output text for tests. */
public final class Fixtures {
    private Fixtures() {}

    /** A row from names and values in turn. */
    public static Map<String, Object> row(Object... namesAndValues) {
        Map<String, Object> row = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            row.put((String) namesAndValues[i], namesAndValues[i + 1]);
        }
        return row;
    }

    /** A row for each value. */
    public static List<Map<String, Object>> column(String name, Object... values) {
        return Arrays.stream(values).map(value -> row(name, value)).toList();
    }

    /** Rows with n from 1 to the count. */
    public static List<Map<String, Object>> numbers(int count) {
        return IntStream.rangeClosed(1, count).mapToObj(n -> row("n", n)).toList();
    }

    /** The rows as JSON, with ' for ". */
    public static List<String> json(List<Row> rows) {
        return rows.stream().map(row -> JsonText.of(row).replace('"', '\'')).toList();
    }

    public static Callpipe on(Database database) {
        return Callpipe.on(
                new Sql(database.jdbcUrl() + database.engine().pick("", "&useServerPrepStmts=true")).dataSource());
    }

    public static CallpipeException failure(Runnable run) {
        CallpipeException failure = catchThrowableOfType(CallpipeException.class, run::run);
        assertThat(failure).as("the run's failure").isNotNull();
        return failure;
    }

    /** The statements of a resource, between which stand empty lines. */
    public static String[] script(String resource) {
        return SqlResources.load(Fixtures.class, "/" + resource).split("\n\n", -1);
    }
}
