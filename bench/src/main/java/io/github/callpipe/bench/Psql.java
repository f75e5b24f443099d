package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * What an expert would do without Callpipe, from file to file: psql copies the file into a temporary table, and a
 * function written for the job loops over it, in one transaction.
 */
record Psql(WholeCommand files) implements Contender {
    @Override
    public String name() {
        return "psql";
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

    private static String script(Workload workload, Path in, Path out) {
        String fields = String.join(", ", workload.fields());
        String call = workload.routine() + "(" + fields;
        String results = switch (workload.form()) {
            case SCALAR, TWO_STEPS, SCRIPT -> ", v bigint";
            case OUT -> ", label varchar(20), v bigint";
            case ROWS -> ", i int, v bigint";
            case WRITES, WRITES_OR_FAILS -> "";
        };
        String work = switch (workload.form()) {
            case SCALAR -> "v := " + call + "); RETURN NEXT;";
            case OUT -> "CALL " + call + ", label, v); RETURN NEXT;";
            case ROWS -> "FOR i, v IN SELECT * FROM " + call + ") LOOP RETURN NEXT; END LOOP;";
            case WRITES -> "CALL " + call + "); RETURN NEXT;";
            case WRITES_OR_FAILS -> "BEGIN CALL " + call + "); RETURN NEXT; EXCEPTION WHEN OTHERS THEN NULL; END;";
            case TWO_STEPS -> "v := twice(n); CALL " + call + ", v); RETURN NEXT;";
            case SCRIPT -> "EXECUTE sql; GET DIAGNOSTICS v = ROW_COUNT; RETURN NEXT;";
        };
        return """
            CREATE TEMP TABLE staging (%1$s);
            \\copy staging FROM '%2$s' CSV HEADER
            CREATE FUNCTION pg_temp.load() RETURNS TABLE (%1$s%3$s) LANGUAGE plpgsql AS $$
            BEGIN FOR %4$s IN TABLE staging LOOP %5$s END LOOP; END $$;
            \\copy (SELECT * FROM pg_temp.load()) TO '%6$s' CSV HEADER
            """.formatted(workload.columns(), in, results, fields, work, out);
    }
}
