package io.github.callpipe;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

@Tag("server")
class PostgresSuiteTest extends DialectSuite {
    @Override
    Sql open() {
        return new Sql(Database.fresh(Engine.POSTGRESQL, Fixtures.script("suite-postgresql.sql"))
                .run(
                        "CREATE TYPE mood AS ENUM ('low', 'high')",
                        "CREATE DOMAIN code AS varchar(3)",
                        "CREATE DOMAIN flags AS bit(4)",
                        "CREATE TYPE item AS (sku varchar(9), price numeric(5,2), at timestamptz)",
                        "CREATE TYPE cart AS (owner text, items item[], raw bytea)")
                .jdbcUrl());
    }

    @Override
    List<String> echoes(String name, String type) {
        return Stream.of(
                        "FUNCTION %s0(v %s, OUT result %2$s) LANGUAGE sql AS 'SELECT v'",
                        "PROCEDURE %s1(v %s, OUT result %2$s) LANGUAGE plpgsql AS 'BEGIN result := v; END'",
                        "FUNCTION %s2(v %s) RETURNS TABLE (k int, result %2$s) LANGUAGE sql AS 'SELECT 1, v'",
                        "FUNCTION %s3(v %s) RETURNS refcursor LANGUAGE plpgsql AS 'DECLARE c refcursor; BEGIN OPEN c FOR SELECT v AS result; RETURN c; END'")
                .map(routine -> "CREATE " + routine.formatted(name, type))
                .toList();
    }

    @Override
    List<Trip> trips() {
        return common(
                "timestamp",
                new Trip("boolean", "Yes", "true"),
                same("real", "1.2345678"),
                same("real", "NaN"),
                same("float8", "-0"),
                same("numeric", "Infinity"),
                same("numeric", "1.500"),
                same("money", "-1234567.89"),
                refused("money", "0.005"),
                same("oid", "4294967295"),
                same("char(3)", "EU "),
                refused("text", "a\0b"),
                refused("text", "\ud83d"),
                refused("code", "four"),
                refused("flags", "101"),
                refused("name", "é".repeat(32)),
                refused("\"char\"", "ab"),
                same("bytea", "\\x00ff5c"),
                same("date", "infinity"),
                same("date", "0044-03-15 BC"),
                same("time", "24:00:00"),
                same("timetz", "10:00:00+05:30"),
                refused("timestamp", "2024-01-01T00:00:00.0000001"),
                new Trip("timestamptz", "2024-03-10T02:30:00-05:00", "2024-03-10T07:30:00Z"),
                new Trip("timestamptz", "2024-03-10 02:30", "2024-03-10T00:30:00Z"),
                same("interval", "1 year 2 mons 03:04:05"),
                same("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
                refused("uuid", "nonsense"),
                same("inet", "10.0.0.1"),
                same("bit(4)", "1010"),
                same("int4range", "[1,5)"),
                same("daterange", "[2024-01-02,infinity)"),
                refused("daterange", "[01/02/2024,)"),
                refused("tsrange", "[2024-01-01 10:00+05,2024-02-01)"),
                refused("interval", "1.0000005 seconds"),
                refused("code[]", "[0:0]={four}"),
                same("mood", "high"),
                same("json", "{\"b\": 1.10, \"a\": null}"),
                same("jsonb", "null"),
                same("int[]", "[[1,2],[null,4]]"),
                same("int[]", "[]"),
                same("int[]", "[0:1]={5,6}"),
                new Trip(
                        "text[]",
                        "{ a b ,NULL,\"NULL\",\"\",\"x\\\"\\\\\"}",
                        "[\"a b\",null,\"NULL\",\"\",\"x\\\"\\\\\"]"),
                same("box[]", "[\"(1,1),(0,0)\",\"(2,2),(1,1)\"]"),
                new Trip("item", "(a,1.5,)", "{\"sku\":\"a\",\"price\":1.50,\"at\":null}"),
                refused("item", "{\"price\":1.005}"),
                refused("item", "{\"colour\":1}"),
                same(
                        "cart",
                        "{\"owner\":\"\",\"items\":[{\"sku\":\"(\\\"\\\\,)\",\"price\":0.10,\"at\":\"2024-01-01T00:00:00Z\"},null],\"raw\":\"\\\\x01\"}"));
    }
}
