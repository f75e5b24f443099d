package io.github.callpipe.e2e;

import java.util.List;
import java.util.Random;

final class RandomMariaRoutine extends RandomRoutine {
    private final boolean seemsToRead = random.nextInt(3) == 0;

    /** MySQL lacks Aria, sequences, EXECUTE IMMEDIATE and most of OR REPLACE. */
    private final boolean isMySql;

    RandomMariaRoutine(Random random, RandomOptions options, boolean isMySql) {
        super(random, options);
        this.isMySql = isMySql;
    }

    private void replace(String sort, String name, String definition) {
        setup.addAll(List.of("DROP " + sort + " IF EXISTS " + name, "CREATE " + sort + " " + name + definition));
    }

    @Override
    void begin() {
        setup.addAll(List.of(
                "CREATE TABLE IF NOT EXISTS t (n int, seen bigint, kind ENUM('a', 'b'))",
                "CREATE TABLE IF NOT EXISTS account (k int PRIMARY KEY, v bigint)",
                "CREATE TABLE IF NOT EXISTS results (n int CHECK (n <> 61), total bigint)",
                "CREATE TABLE IF NOT EXISTS moments (k int, moment datetime(6))",
                "DROP TABLE IF EXISTS lasting0, lasting1, lasting2, lasting3",
                "DROP FUNCTION IF EXISTS work",
                "DROP PROCEDURE IF EXISTS work"));
    }

    @Override
    String assign(String variable, String value) {
        return "SET " + variable + " = " + value + ";";
    }

    private String deed(int number) {
        if (options.outsideEffects && (number == 0 || random.nextInt(3) == 0)) {
            return outsideEffect(number);
        }
        if (options.plainDeedsOnly()) {
            return pick(
                    "INSERT INTO t VALUES (n, 0, 'a'); SET x = n;",
                    "SIGNAL SQLSTATE '01000';",
                    options.rowsMayFail ? "IF n % 5 = 0 THEN SIGNAL SQLSTATE '45000'; END IF;" : "SET x = n;");
        }
        if (random.nextInt(10) == 0) {
            resets.add("DELETE FROM moments");
            // Only other rows count, since the statements of one call may or may not fall into one microsecond.
            return "SELECT COUNT(*) INTO x FROM moments WHERE moment = NOW(6) AND k <> n; INSERT INTO moments VALUES (n, NOW(6));";
        }
        return ordinaryDeed(number);
    }

    /** A variable belongs to one connection, and a run on several may change connections once it knows its columns. */
    private String outsideEffect(int number) {
        String counter = "counter" + number;
        String keep = pick("", " INSERT INTO t VALUES (n, x, 'a');");
        if (!options.parallel && (isMySql || random.nextBoolean())) {
            return "SET @%1$s = COALESCE(@%1$s, 0) + 1; SET x = @%1$s;".formatted(counter) + keep;
        }
        if (isMySql) {
            return "SET x = n;" + keep;
        }
        setup.add("CREATE SEQUENCE IF NOT EXISTS " + counter);
        resets.add("ALTER SEQUENCE " + counter + " RESTART");
        return "SET x = NEXTVAL(" + counter + ");" + keep;
    }

    /** Beside outside effects there is no full disk and no table without transactions, which may cost a batch its work. */
    private String ordinaryDeed(int number) {
        String fullDisk = options.outsideEffects ? "'45000'" : "'HY000' SET MYSQL_ERRNO = 1114";
        String scratch = "scratch" + number;
        String deed = switch (random.nextInt(options.outsideEffects ? 13 : 14)) {
            case 0 -> "SELECT COUNT(*) INTO x FROM t;";
            case 1, 2, 3 -> "SELECT COUNT(*) INTO x FROM t; INSERT INTO t VALUES (n, x, 'a');";
            case 4 ->
                "INSERT INTO account VALUES (n % 3, n) ON DUPLICATE KEY UPDATE v = v + 1; SELECT SUM(v) INTO x FROM account;";
            case 5 -> "INSERT INTO account VALUES (n % 50, n);";
            case 6, 7 ->
                "IF n % 5 = 0 THEN SIGNAL SQLSTATE "
                        + pick("'45000'", "'45000'", "'02000'", "'42S02'", fullDisk)
                        + "; END IF;";
            case 8 ->
                "INSERT INTO t VALUES (n, 0, 'b'); INSERT " + pick("", "", "IGNORE ")
                        + "INTO t VALUES (n, 0, IF(n % 4 = 0, 'z', 'b'));";
            case 9 -> pick("SIGNAL SQLSTATE '01000';", "SELECT 1 INTO x FROM account WHERE k = -1;");
            case 10 -> "BEGIN DECLARE c CURSOR FOR SELECT n FROM dual WHERE n % 9 > 0; OPEN c; FETCH c INTO x; END;";
            case 11 ->
                "DROP TEMPORARY TABLE IF EXISTS " + scratch + "; CREATE TEMPORARY TABLE " + scratch
                        + " (v int) ENGINE = " + pick("InnoDB", "MEMORY") + "; INSERT INTO " + scratch
                        + " VALUES (n); SELECT SUM(v) INTO x FROM " + scratch + ";";
            case 12 -> "SET SESSION div_precision_increment = n % 5; SET x = LENGTH(1 / 3);";
            default -> {
                String lasting = "lasting" + number;
                setup.add(
                        "CREATE TABLE " + lasting + " (k int) ENGINE = " + pick("MyISAM", isMySql ? "MEMORY" : "Aria"));
                tables.add(lasting);
                yield pick("INSERT INTO " + lasting + " VALUES (n);", "SELECT COUNT(*) INTO x FROM " + lasting + ";");
            }
        };
        return random.nextInt(5) == 0 ? swallowing(deed) : deed;
    }

    private String swallowing(String statements) {
        return "BEGIN DECLARE " + pick("EXIT", "CONTINUE") + " HANDLER FOR SQLEXCEPTION SET x = -1; " + statements
                + " END;";
    }

    @Override
    String covered(int number) {
        boolean isProcedure = form != Form.FUNCTION;
        if (isProcedure && !options.outsideEffects && !options.orderFree && random.nextInt(12) == 0) {
            String ending = pick("COMMIT", "COMMIT", "ROLLBACK");
            return "INSERT INTO t VALUES (n, -1, 'a'); "
                    + pick(
                            ending + ";",
                            isMySql
                                    ? "PREPARE ending FROM '" + ending + "'; EXECUTE ending;"
                                    : "EXECUTE IMMEDIATE REVERSE('" + new StringBuilder(ending).reverse() + "');");
        }
        String deed = deed(number);
        String name = "deed" + number;
        replace(
                "FUNCTION",
                name,
                "(n int) RETURNS int "
                        + pick("", "DETERMINISTIC ", "DETERMINISTIC READS SQL DATA ")
                        + "BEGIN DECLARE x int DEFAULT 0; " + deed
                        + " RETURN x; END");
        return switch (seemsToRead ? 2 : random.nextInt(isProcedure && !isMySql ? 7 : 6)) {
            case 0, 1 -> deed;
            case 2 -> {
                setup.add("CREATE OR REPLACE VIEW cover" + number + " AS SELECT " + name + "(" + pick(4, 5, 7)
                        + ") AS v");
                yield "SELECT v INTO x FROM cover" + number + ";";
            }
            case 3 -> "SET x = " + name + "(n);";
            case 4 -> {
                setup.add("CREATE TABLE IF NOT EXISTS gate" + number + " (k int)");
                replace(
                        "TRIGGER",
                        "fire" + number,
                        " BEFORE INSERT ON gate" + number + " FOR EACH ROW SET NEW.k = " + name + "(NEW.k)");
                tables.add("gate" + number);
                yield "INSERT INTO gate" + number + " VALUES (n);";
            }
            case 5 -> {
                replace("PROCEDURE", "inner" + number, "(n int, INOUT x int) BEGIN " + deed + " END");
                yield "CALL inner" + number + "(n, x);";
            }
            default -> "EXECUTE IMMEDIATE CONCAT('SET @v = de', 'ed" + number + "(?)') USING n; SET x = @v;";
        };
    }

    @Override
    void define(String deeds) {
        String failing = pick("", "", "IF n % 11 = 0 AND n > 40 THEN SIGNAL SQLSTATE '45000'; END IF; ");
        String body = "DECLARE x int DEFAULT 0; SET total = 0; " + (random.nextInt(6) == 0 ? swallowing(deeds) : deeds)
                + (options.rowsMayFail ? failing : "") + "SET total = total + d;";
        setup.add(
                switch (form) {
                    case FUNCTION ->
                        "CREATE FUNCTION work(n int, d decimal(9,3)) RETURNS bigint BEGIN DECLARE total bigint; " + body
                                + " RETURN total; END";
                    case PROCEDURE ->
                        "CREATE PROCEDURE work(n int, d decimal(9,3), OUT total bigint) BEGIN " + body + " END";
                    case ROWS ->
                        "CREATE PROCEDURE work(n int, d decimal(9,3)) BEGIN DECLARE total bigint; " + body
                                + " SELECT total FROM (SELECT 1 AS seq UNION SELECT 2) s WHERE seq <= n % 3; END";
                });
    }
}
