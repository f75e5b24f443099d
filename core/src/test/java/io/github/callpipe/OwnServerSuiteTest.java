package io.github.callpipe;

import io.github.callpipe.testkit.Sql;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The suite on Oracle, SQL Server, Db2 or Exasol: at the JDBC URL, with user and password, of an empty schema. */
@EnabledIfEnvironmentVariable(named = "CALLPIPE_TEST_URL", matches = ".+")
class OwnServerSuiteTest extends DialectSuite {
    private final String url = System.getenv("CALLPIPE_TEST_URL");
    private final String scheme = url.split(":", -1)[1];

    private <T> T pick(T oracle, T sqlServer, T db2, T exasol) {
        return switch (scheme) {
            case "oracle" -> oracle;
            case "sqlserver" -> sqlServer;
            case "db2" -> db2;
            case "exa" -> exasol;
            default -> throw new IllegalArgumentException("There is no suite for jdbc:" + scheme);
        };
    }

    @Override
    Sql open() {
        return with(new Sql(url), "suite-" + scheme + ".sql");
    }

    @Override
    Set<Ability> lacks() {
        return scheme.equals("exa") ? Set.of(Ability.values()) : Set.of();
    }

    @Override
    String raised() {
        return pick("72000", "S0001", "75000", "43000");
    }

    @Override
    Call procedure(String name) {
        return super.procedure(name).result("");
    }

    @Override
    String zone() {
        return null;
    }

    @Override
    List<String> echoes(String name, String type) {
        return List.of(pick(
                "CREATE FUNCTION %s0(v %s) RETURN %2$s AS BEGIN RETURN v; END;"
                        .formatted(name, type.replaceAll("\\(.*\\)", "")),
                "CREATE FUNCTION %s0(@v %s) RETURNS %2$s AS BEGIN RETURN @v END".formatted(name, type),
                "CREATE FUNCTION %s0(v %s) RETURNS %2$s RETURN v".formatted(name, type),
                "CREATE FUNCTION %s0(v %s) RETURN %2$s IS BEGIN RETURN v; END %1$s0;".formatted(name, type)));
    }

    @Override
    List<Trip> trips() {
        return List.of(
                new Trip("integer", " +42 ", "42"),
                refused("integer", "1.5"),
                same(
                        pick("number", "decimal(31,10)", "decimal(31,10)", "decimal(31,10)"),
                        "-123456789012345678901.0123456789"),
                same(pick("binary_double", "float", "double", "double"), "0.1"),
                same(pick("varchar2(60)", "nvarchar(60)", "varchar(60)", "varchar(60)"), "'); \"x\" \\ ? Zoë 😀"),
                same(pick("timestamp", "datetime2", "timestamp", "timestamp"), "2024-03-10T02:30:00.123"),
                new Trip("date", "2024-02-29", pick("2024-02-29T00:00:00", "2024-02-29", "2024-02-29", "2024-02-29")));
    }
}
