package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * What an expert would do without Callpipe, from file to file: psql copies the file into a temporary table, and a loop
 * that is written for the job runs over it in the server.
 *
 * @param commitsEachRow whether the loop stores each row's result and commits, or runs in one transaction
 */
record Psql(WholeCommand files, boolean commitsEachRow) implements Contender {
    @Override
    public String name() {
        return commitsEachRow ? "psql" : "psql in one transaction";
    }

    @Override
    public boolean suits(Workload workload) {
        return workload.engine() == Engine.POSTGRESQL;
    }

    @Override
    public Lap run(Workload workload, Database database) throws IOException, InterruptedException {
        int rows = (int) (workload.rows() * files.scale());
        Path out = files.folder().resolve("out.csv");
        Path script = Files.writeString(
                files.folder().resolve("by-hand.sql"), script(workload, files.input(workload, rows), out));
        Path log = files.folder().resolve("log");
        long start = System.nanoTime();
        int exit = new ProcessBuilder(
                        Server.program("psql").toString(),
                        "-X",
                        "-q",
                        "-v",
                        "ON_ERROR_STOP=1",
                        "-f",
                        script.toString(),
                        database.url())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start()
                .waitFor();
        long nanos = System.nanoTime() - start;
        if (exit != 0) {
            throw new IOException("psql ended with " + exit + ": " + Files.readString(log));
        }
        return new Lap(rows, nanos, WholeCommand.total(workload, out));
    }

    private String script(Workload workload, Path in, Path out) {
        String columns = workload.input().columns();
        String fields = String.join(", ", workload.input().fields());
        String load = "CREATE TEMP TABLE staging (%s);\n\\copy staging FROM '%s' CSV HEADER\n".formatted(columns, in);
        if (workload.form() == Workload.Form.DECLARED_SCALAR) {
            return load
                    + "\\copy (SELECT n, %s(n) FROM staging) TO '%s' CSV HEADER\n".formatted(workload.routine(), out);
        }
        String outputColumns = columns
                + switch (workload.form()) {
                    case SCALAR, DECLARED_SCALAR, TWO_STEPS, SCRIPT -> ", v bigint";
                    case OUT -> ", label varchar(20), v bigint";
                    case ROWS -> ", i int, v bigint";
                    case WRITES, WRITES_OR_FAILS -> "";
                };
        if (commitsEachRow) {
            String store = "INSERT INTO results VALUES (" + String.join(", ", InputRows.namesOf(outputColumns)) + ");";
            return load
                    + """
                SET synchronous_commit = off;
                CREATE TABLE results (%s);
                DO $$ DECLARE %s; BEGIN FOR %s IN TABLE staging LOOP %s COMMIT; END LOOP; END $$;
                \\copy results TO '%s' CSV HEADER
                DROP TABLE results;
                """.formatted(
                            outputColumns, outputColumns.replace(", ", "; "), fields, forOneRow(workload, store), out);
        }
        return load + """
            CREATE FUNCTION pg_temp.load() RETURNS TABLE (%s) LANGUAGE plpgsql AS $$
            BEGIN FOR %s IN TABLE staging LOOP %s END LOOP; END $$;
            \\copy (SELECT * FROM pg_temp.load()) TO '%s' CSV HEADER
            """.formatted(outputColumns, fields, forOneRow(workload, "RETURN NEXT;"), out);
    }

    /** @param emit the statement that keeps one row of the output */
    private static String forOneRow(Workload workload, String emit) {
        String call =
                workload.routine() + "(" + String.join(", ", workload.input().fields());
        return switch (workload.form()) {
            case SCALAR, DECLARED_SCALAR -> "v := " + call + "); " + emit;
            case OUT -> "CALL " + call + ", label, v); " + emit;
            case ROWS -> "FOR i, v IN SELECT * FROM " + call + ") LOOP " + emit + " END LOOP;";
            case WRITES -> "CALL " + call + "); " + emit;
            case WRITES_OR_FAILS -> "BEGIN CALL " + call + "); " + emit + " EXCEPTION WHEN OTHERS THEN NULL; END;";
            case TWO_STEPS -> "v := twice(n); CALL " + call + ", v); " + emit;
            case SCRIPT -> "EXECUTE sql; GET DIAGNOSTICS v = ROW_COUNT; " + emit;
        };
    }
}
