package io.github.callpipe;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;

/** The generic dialect, on a MariaDB server that goes by a name no dialect knows. */
@Tag("server")
class GenericSuiteTest extends DialectSuite {
    @Override
    Sql open() {
        return new Sql(Database.fresh(Engine.MARIADB, Fixtures.script("suite-mariadb.sql"))
                        .jdbcUrl() + "&nullDatabaseMeansCurrent=true");
    }

    @Override
    DataSource source() {
        return sql.dataSourceOf("Unheard-of");
    }

    @Override
    String zone() {
        return null;
    }

    @Override
    List<String> echoes(String name, String type) {
        return Stream.of(
                        "FUNCTION %s0(v %s) RETURNS %2$s RETURN v",
                        "PROCEDURE %s1(v %s, OUT result %2$s) SET result = v", "PROCEDURE %s2(v %s) SELECT v AS result")
                .map(routine -> "CREATE " + routine.formatted(name, type))
                .toList();
    }

    @Override
    List<Trip> trips() {
        return common(
                "datetime(6)",
                same("varbinary(4)", "\\x00ff"),
                refused("decimal(5,2)", "1.005"),
                refused("varchar(3)", "four"));
    }
}
