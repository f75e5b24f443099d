package io.github.callpipe;

import io.github.callpipe.testkit.Sql;
import java.util.List;
import java.util.stream.Stream;

class HsqldbSuiteTest extends DialectSuite {
    @Override
    Sql open() {
        Sql memory = new Sql("jdbc:hsqldb:mem:suite;hsqldb.tx=mvcc");
        memory.run(Fixtures.script("suite-hsqldb.sql"));
        return memory;
    }

    @Override
    List<String> echoes(String name, String type) {
        return Stream.of(
                        "FUNCTION %s0(v %s) RETURNS %2$s RETURN v",
                        "PROCEDURE %s1(v %s, OUT \"result\" %2$s) SET \"result\" = v",
                        "FUNCTION %s2(v %s) RETURNS TABLE (\"result\" %2$s) READS SQL DATA RETURN TABLE (SELECT v FROM (VALUES (0)))")
                .map(routine -> "CREATE " + routine.formatted(name, type))
                .toList();
    }

    @Override
    List<Trip> trips() {
        return common(
                "timestamp",
                new Trip("boolean", "no", "false"),
                refused("decimal(5,2)", "1.005"),
                refused("varchar(3)", "four"),
                same("varbinary(4)", "\\x00ff"),
                same("clob", "long"),
                same("blob", "\\x01"),
                same("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
                refused("time", "10:00:00.5"),
                same("time with time zone", "10:00:00+05:30"),
                new Trip("timestamp with time zone", "2024-03-10T02:30:00-05:00", "2024-03-10T07:30:00Z"),
                new Trip("timestamp with time zone", "2024-03-10 02:30", "2024-03-10T00:30:00Z"),
                same("int array", "[1,null]"),
                same("date array", "[\"1500-02-28\"]"));
    }
}
