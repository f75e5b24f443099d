package io.github.callpipe.e2e;

import java.util.List;
import java.util.Random;

/** A procedure that gives rows is never batched there, so that form is a plain procedure too. */
final class RandomFirebirdRoutine extends RandomRoutine {
    private static final String VARIABLES = " AS DECLARE x INTEGER = 0; ";

    RandomFirebirdRoutine(Random random, RandomOptions options) {
        super(random, options);
    }

    /** The statements expect an empty database. */
    @Override
    void begin() {
        setup.addAll(List.of(
                "CREATE TABLE t (n INTEGER, seen BIGINT)",
                "CREATE TABLE account (k INTEGER CONSTRAINT one PRIMARY KEY, v BIGINT)",
                "CREATE TABLE results (n INTEGER CONSTRAINT other CHECK (n <> 61), total BIGINT)",
                "CREATE TABLE moments (number BIGINT DEFAULT CURRENT_TRANSACTION)",
                "CREATE SEQUENCE counter",
                "CREATE EXCEPTION refused 'no'",
                "CREATE GLOBAL TEMPORARY TABLE scratch (v INTEGER) ON COMMIT DELETE ROWS",
                "CREATE GLOBAL TEMPORARY TABLE kept (v INTEGER) ON COMMIT PRESERVE ROWS"));
        resets.addAll(List.of("DELETE FROM moments", "ALTER SEQUENCE counter RESTART WITH 0"));
    }

    @Override
    String assign(String variable, String value) {
        return variable + " = " + value + ";";
    }

    @Override
    String conditional(String condition, String statements) {
        return "IF (" + condition + ") THEN BEGIN " + statements + " END ";
    }

    private String deed() {
        if (options.outsideEffects && random.nextBoolean()) {
            return "x = NEXT VALUE FOR counter;" + pick("", " INSERT INTO t VALUES (:n, :x);");
        }
        if (options.plainDeedsOnly()) {
            return pick(
                    "INSERT INTO t VALUES (:n, 0); x = n;",
                    options.rowsMayFail ? "IF (MOD(n, 5) = 0) THEN EXCEPTION refused;" : "x = n;");
        }
        if (random.nextInt(16) == 0) {
            return "INSERT INTO moments DEFAULT VALUES; SELECT COUNT(DISTINCT number) FROM moments INTO x;";
        }
        String deed = switch (random.nextInt(16)) {
            case 0, 1 -> "SELECT COUNT(*) FROM t INTO x;";
            case 2, 3, 4, 5 -> "SELECT COUNT(*) FROM t INTO x; INSERT INTO t VALUES (:n, :x);";
            case 6, 7 -> "UPDATE OR INSERT INTO account VALUES (MOD(:n, 3), :n); SELECT SUM(v) FROM account INTO x;";
            case 8 -> "INSERT INTO account VALUES (MOD(:n, 50), :n);";
            case 9, 10, 11 ->
                "INSERT INTO t VALUES (:n, -1); IF (MOD(n, 5) = 0) THEN "
                        + pick("EXCEPTION refused;", "EXCEPTION refused 'not ' || n;", "x = 1 / MOD(n, 5);");
            case 12, 13 ->
                "INSERT INTO %1$s VALUES (:n); SELECT COUNT(*) FROM %1$s INTO x;".formatted(pick("scratch", "kept"));
            case 14 -> "x = RDB$SET_CONTEXT('" + pick("USER_TRANSACTION", "USER_SESSION") + "', 'who', n);";
            default -> "IN AUTONOMOUS TRANSACTION DO SELECT COUNT(*) FROM t INTO x;";
        };
        return random.nextInt(5) == 0 ? "BEGIN " + deed + " WHEN ANY DO x = -1; END" : deed;
    }

    @Override
    String covered(int number) {
        String deed = deed();
        String name = "deed" + number;
        String cover = "cover" + number;
        setup.add("CREATE FUNCTION " + name + " (n INTEGER) RETURNS INTEGER" + VARIABLES + "BEGIN " + deed
                + " RETURN x; END");
        return switch (random.nextInt(options.orderFree ? 8 : 9)) {
            case 0, 1 -> deed;
            case 2 -> "x = " + name + "(n);";
            case 3 -> {
                setup.add("CREATE VIEW " + cover + " AS SELECT " + name + "(" + pick(4, 5, 7)
                        + ") AS v FROM RDB$DATABASE");
                yield "SELECT v FROM " + cover + " INTO x;";
            }
            case 4 -> {
                setup.add("CREATE DOMAIN " + cover + " AS INTEGER CHECK (" + name + "(VALUE) >= -1)");
                yield "x = CAST(n AS " + cover + ");";
            }
            case 5 -> {
                setup.addAll(List.of(
                        "CREATE PACKAGE " + cover + " AS BEGIN FUNCTION f (n INTEGER) RETURNS INTEGER; END",
                        "CREATE PACKAGE BODY " + cover
                                + " AS BEGIN FUNCTION f (n INTEGER) RETURNS INTEGER AS BEGIN RETURN " + name
                                + "(n); END END"));
                yield "x = " + cover + ".f(n);";
            }
            case 6 -> "EXECUTE STATEMENT 'SELECT de' || 'ed" + number + "(' || n || ') FROM RDB$DATABASE' INTO x;";
            case 7 -> {
                setup.addAll(List.of(
                        "CREATE TABLE " + cover + " (k INTEGER, v COMPUTED BY (" + name + "(k)))",
                        "INSERT INTO " + cover + " (k) VALUES (" + pick(4, 5) + ")"));
                yield "SELECT v FROM " + cover + " INTO x;";
            }
            default -> {
                setup.addAll(List.of(
                        "CREATE TABLE " + cover + " (k INTEGER PRIMARY KEY)",
                        "CREATE TABLE child" + number + " (k INTEGER REFERENCES " + cover + " ON DELETE CASCADE)",
                        "CREATE TRIGGER fire" + number + " FOR child" + number + " AFTER DELETE" + VARIABLES
                                + "BEGIN x = " + name + "(OLD.k); END"));
                yield "DELETE FROM " + cover + "; INSERT INTO " + cover + " VALUES (:n); INSERT INTO child" + number
                        + " VALUES (:n); DELETE FROM " + cover + ";";
            }
        };
    }

    @Override
    void define(String deeds) {
        String failing = pick("", "", "IF (MOD(n, 11) = 0 AND n > 40) THEN EXCEPTION refused; ");
        String body = "BEGIN total = 0; " + deeds + (options.rowsMayFail ? failing : "") + "total = total + d; ";
        setup.add(
                form == Form.FUNCTION
                        ? "CREATE FUNCTION work (n INTEGER, d NUMERIC(9, 3)) RETURNS BIGINT" + VARIABLES
                                + "DECLARE total BIGINT; " + body + "RETURN total; END"
                        : "CREATE PROCEDURE work (n INTEGER, d NUMERIC(9, 3)) RETURNS (total BIGINT)" + VARIABLES + body
                                + "END");
    }
}
