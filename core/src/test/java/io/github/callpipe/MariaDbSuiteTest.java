package io.github.callpipe;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

@Tag("server")
class MariaDbSuiteTest extends DialectSuite {
    @Override
    Sql open() {
        return new Sql(Database.fresh(Engine.MARIADB, Fixtures.script("suite-mariadb.sql"))
                        .jdbcUrl() + "&useServerPrepStmts=true");
    }

    @Override
    List<String> echoes(String name, String type) {
        return Stream.of(
                        "FUNCTION %s0(v %s) RETURNS %2$s RETURN v",
                        "PROCEDURE %s1(v %s, OUT result %2$s) SET result = v",
                        "PROCEDURE %s2(INOUT v %s, OUT result %2$s) SET result = v",
                        "PROCEDURE %s3(v %s) SELECT v AS result")
                .map(routine -> "CREATE " + routine.formatted(name, type))
                .toList();
    }

    @Override
    List<Trip> trips() {
        return common(
                "datetime(6)",
                new Trip("boolean", "true", "1"),
                same("tinyint(1)", "7"),
                same("bigint unsigned", "18446744073709551615"),
                refused("int unsigned", "-1"),
                same("float", "1.2345678"),
                same("float", "3.4028235E+38"),
                refused("double", "NaN"),
                refused("decimal(5,2)", "1.005"),
                refused("varchar(3)", "four"),
                same("text", "a\0b\032"),
                refused("tinytext", "é".repeat(128)),
                same("varchar(5) CHARACTER SET latin1", "é€"),
                refused("varchar(5) CHARACTER SET latin1", "ő"),
                same("varbinary(4)", "\\x00ff27"),
                same("blob", "\\x"),
                same("bit(9)", "257"),
                same("year", "2024"),
                refused("year", "24"),
                same("enum('a','b')", "b"),
                refused("enum('a','b')", "2"),
                same("set('a','b')", "a,b"),
                same("time(3)", "-838:59:58.5"),
                same("date", "0000-00-00"),
                same("date", "2024-02-00"),
                same("datetime", "0000-00-00 00:00:00"),
                refused("datetime", "2024-01-01 00:00:00.5"),
                same("timestamp", "2024-03-10T02:30:00"),
                same("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
                same("json", "{\"b\": 1.10}"));
    }
}
