package io.github.callpipe.e2e;

import java.util.List;
import java.util.Random;

/** Generates a procedure in Transact-SQL, with the many ways in which that language fails and ends transactions. */
final class RandomTsqlRoutine extends RandomRoutine {
    private static final String VARIABLES = "DECLARE @x BIGINT = 0; ";

    RandomTsqlRoutine(Random random, RandomOptions options) {
        super(random, options);
    }

    @Override
    void begin() {
        setup.addAll(List.of(
                "CREATE TABLE t (n INT, seen BIGINT)",
                "CREATE TABLE account (k INT CONSTRAINT one PRIMARY KEY, v BIGINT)",
                "CREATE TABLE results (n INT CONSTRAINT other CHECK (n <> 61), total BIGINT)"));
    }

    @Override
    String assign(String variable, String value) {
        return "SET @" + variable + " = " + value.replaceAll("\\b(total|x)\\b", "@$1") + ";";
    }

    @Override
    String conditional(String condition, String statements) {
        return "IF " + condition.replaceAll("MOD\\(n, (\\d+)\\)", "n % $1").replaceAll("\\bn\\b", "@n") + " BEGIN "
                + statements + " END; ";
    }

    private String failure() {
        return pick(
                "THROW 50001, 'no', 1;",
                "THROW 50002, 'not this', 7;",
                "RAISERROR('no %d', 16, 1, @n); RETURN 1;",
                "RAISERROR('no', 16, 2);",
                "SET @x = 1 / (@n % 5);",
                "SET @x = CAST('x' + CAST(@n AS VARCHAR(9)) AS INT);",
                "INSERT INTO results VALUES (61, 0);");
    }

    private String deed() {
        if (options.plainDeedsOnly()) {
            return pick(
                    "INSERT INTO t VALUES (@n, 0); SET @x = @n;",
                    options.rowsMayFail ? "IF @n % 5 = 0 THROW 50001, 'no', 1;" : "SET @x = @n;");
        }
        String failing = "INSERT INTO t VALUES (@n, -1); IF @n % 5 = 0 BEGIN " + failure() + " END;";
        String handled = "BEGIN TRY BEGIN TRAN; " + failing.replace("RETURN 1;", "")
                + " COMMIT; END TRY BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; ";
        return switch (random.nextInt(22)) {
            case 0, 1 -> "SELECT @x = COUNT(*) FROM t;";
            case 2, 3, 4, 5 -> "SELECT @x = COUNT(*) FROM t; INSERT INTO t VALUES (@n, @x);";
            case 6 ->
                "UPDATE account SET v = v + @n WHERE k = @n % 3; IF @@ROWCOUNT = 0 INSERT INTO account VALUES (@n % 3, @n); SELECT @x = SUM(v) FROM account;";
            case 7 -> "INSERT INTO account VALUES (@n % 50, @n);";
            case 8, 9, 10 -> failing;
            case 11 -> "SET XACT_ABORT ON; " + failing;
            case 12 -> "BEGIN TRY " + failing + " END TRY BEGIN CATCH SET @x = -1; END CATCH;";
            case 13 -> "SET XACT_ABORT ON; BEGIN TRY " + failing + " END TRY BEGIN CATCH SET @x = -1; END CATCH;";
            case 14 -> handled + "THROW; END CATCH;";
            case 15 ->
                handled + "INSERT INTO t VALUES (@n, -2); " + pick("THROW;", "PRINT 'logged'; RETURN 2;")
                        + " END CATCH;";
            case 16 ->
                "BEGIN TRAN; INSERT INTO t VALUES (@n, -3); IF @n % 4 = 0 BEGIN " + pick("ROLLBACK; ", "")
                        + "RETURN 3; END; COMMIT;";
            // Where rows share a transaction, such a commit ends the run at whichever row its batch has reached.
            case 17 ->
                "BEGIN TRAN; INSERT INTO t VALUES (@n, -4); COMMIT;"
                        + (options.sharedTransaction ? "" : " IF @n % 6 = 0 AND @@TRANCOUNT > 0 COMMIT;");
            case 18 ->
                "INSERT INTO account VALUES (@n % 7, 0); IF @@ERROR <> 0 BEGIN ROLLBACK; INSERT INTO t VALUES (@n, -5); RETURN 4; END;";
            case 19 ->
                "EXEC @x = sp_getapplock 'work', 'Shared', 'Session', 0; " + failing.replace("RETURN 1;", "")
                        + " EXEC sp_releaseapplock 'work', 'Session';";
            case 20 -> "PRINT 'row'; SET @x = @@TRANCOUNT;";
            default ->
                options.flags.contains("--out-table")
                        ? "SET @x = @n;"
                        : "SELECT seen FROM t WHERE n = @n - 1 ORDER BY seen;";
        };
    }

    @Override
    String covered(int number) {
        String deed = deed();
        String name = "deed" + number;
        return switch (random.nextInt(8)) {
            case 0, 1 -> {
                setup.add("CREATE PROCEDURE " + name + " @n INT, @x BIGINT OUTPUT AS " + deed);
                yield "EXEC " + name + " @n, @x OUTPUT;";
            }
            case 2 -> {
                setup.add("CREATE FUNCTION share" + number + " (@n INT) RETURNS BIGINT AS BEGIN RETURN 100 / (@n % "
                        + (options.rowsMayFail ? "23" : "23 + 1") + ") END");
                yield "SET @x = dbo.share" + number + "(@n);";
            }
            default -> deed;
        };
    }

    @Override
    void define(String deeds) {
        setup.add("CREATE PROCEDURE work @n INT, @d DECIMAL(9, 3), @total BIGINT OUTPUT AS " + VARIABLES
                + "SET @total = 0; " + deeds + "SET @total = @total + @d;");
    }
}
