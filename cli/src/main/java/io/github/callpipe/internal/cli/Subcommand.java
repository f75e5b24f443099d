package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.message.Words;
import java.util.Map;
import java.util.TreeMap;

/** A subcommand of the command line, with its operand, help text, examples and accepted flags. */
enum Subcommand {
    CALL(
            "ROUTINE",
            true,
            "Calls a routine for every input row, or once if there is no input.",
            "callpipe call shop.quote --db demo --in examples/orders.csv",
            "callpipe call shop.stock --db demo --arg sku=LAMP",
            "callpipe call pricing.quote --db postgresql://app@localhost/shop \\",
            "    --in orders.csv --map p_customer=id --out quotes.csv --rejects bad.csv"),
    SELECT(
            "'SQL'",
            true,
            "Runs a query for every input row, with :field bound as a value.",
            "callpipe select 'SELECT name, stock FROM shop.products WHERE sku = :sku' --db demo --in examples/orders.csv"),
    SCRIPT(
            "",
            false,
            "Runs an SQL script for every input row: the row's own, or one with its fields bound.",
            "callpipe script --db demo --in examples/orders.csv --sql 'UPDATE shop.products SET stock = stock + :qty WHERE sku = :sku'",
            "callpipe script --in migrations.csv --sql-field file --from-file"),
    EXECUTE(
            "'CALL'",
            true,
            "Makes a written-out call, once or for every input row. Its text is a template.",
            "callpipe execute \"shop.restock('MUG', 12)\" --db demo",
            "callpipe execute 'queue.next_item()' --query 'SELECT id FROM queue.items'"),
    RUN(
            "JOB",
            true,
            "Runs a job file, or a pipeline of Hop or Kettle. Flags override it.",
            "callpipe run examples/place-orders.yaml",
            "callpipe run nightly.yaml --var region=south --dry-run"),
    CHECK(
            "JOB",
            true,
            "Reports every problem of a job file, and runs none of its steps.",
            "callpipe check examples/place-orders.yaml"),
    STATUS(
            "CHECKPOINT",
            false,
            "Shows the progress of checkpoints, and their last runs.",
            "callpipe status --db demo",
            "callpipe status nightly --json"),
    FORGET(
            "CHECKPOINT",
            true,
            "Forgets a checkpoint, or its older keys or files. Their rows could then run again.",
            "callpipe forget nightly --older-than 90d",
            "callpipe forget nightly --yes"),
    INIT(
            "",
            false,
            "Creates the tables in which Callpipe records what is done, for roles that may not create tables.",
            "callpipe init --db postgresql://admin@localhost/shop --grant-to loader",
            "callpipe init --schema etl --grant-to loader --print > for-the-dba.sql"),
    IMPORT(
            "PIPELINE",
            true,
            "Converts a Hop or Kettle pipeline into a job file, and prints that.",
            "callpipe import examples/quotes.hpl"),
    LIST(
            "PATTERN",
            false,
            "Lists routines. PATTERN is part of a name, or has * and ? in it.",
            "callpipe list --db demo",
            "callpipe list 'pg_catalog.*json*'"),
    DESCRIBE(
            "ROUTINE",
            true,
            "Shows a routine's parameters and result fields.",
            "callpipe describe shop.quote --db demo",
            "callpipe describe shop.history --db demo --probe"),
    GENERATE(
            "ROUTINE...",
            true,
            "Writes Java records and a typed client for routines. A name may have * and ? in it.",
            "callpipe generate 'shop.*' --db demo --package com.example.shop --out target/generated"),
    SERVE(
            "",
            false,
            "Serves routines and jobs over HTTP, with a workbench for the browser.",
            "callpipe serve --db demo",
            "callpipe serve --host 0.0.0.0 --expose 'pricing.*' --job nightly.yaml --token-file token.txt"),
    SELFTEST(
            "",
            false,
            "Tries Callpipe on a database, with routines that it creates and drops again.",
            "callpipe selftest --db demo --yes",
            "callpipe selftest --db sqlserver://tester@localhost/scratch");

    final String operandLabel;
    final boolean needsOperand;
    final String help;
    final String examples;

    Subcommand(String operandLabel, boolean needsOperand, String help, String... examples) {
        this.operandLabel = operandLabel;
        this.needsOperand = needsOperand;
        this.help = help;
        this.examples = String.join("\n", examples);
    }

    String commandName() {
        return Words.lower(name());
    }

    boolean acceptsFlag(JobKey key) {
        return switch (this) {
            case CALL, SELECT, SCRIPT, EXECUTE ->
                key != JobKey.ENVIRONMENT
                        && (!key.group().isStepLevel() || key.group().appliesToStepKind(commandName()));
            case RUN, CHECK -> true;
            case IMPORT -> key.group() == JobKey.Group.TEMPLATES;
            case SERVE ->
                key.group() == JobKey.Group.DATABASE || key == JobKey.TIMEOUT || key == JobKey.VAR || key == JobKey.LOG;
            case STATUS, FORGET, INIT -> key.group() == JobKey.Group.DATABASE;
            case SELFTEST -> key == JobKey.DB || key == JobKey.DRIVER_JAR;
            case GENERATE -> key.group() == JobKey.Group.DATABASE || key == JobKey.KIND;
            case LIST, DESCRIBE -> key.group() == JobKey.Group.DATABASE || key == JobKey.KIND || key == JobKey.FORMAT;
        };
    }

    /**
     * Returns the flags that are not job settings, mapped to their help text. Each key is the flag, then the label of
     * its value, then three dots if the flag may be repeated.
     */
    Map<String, String> commandOnlyFlags() {
        return switch (this) {
            case CALL, SELECT, SCRIPT, EXECUTE, RUN ->
                Map.of("--print-job", "Prints the job as YAML instead of running it.");
            case CHECK ->
                new TreeMap<>(
                        Map.of(
                                "--json", "Prints the problems and the job's dependencies as JSON.",
                                "--grant",
                                        "Grants each connection's runtime-user the missing privileges on sources and targets."));
            case GENERATE ->
                new TreeMap<>(Map.of(
                        "--package NAME", "The Java package.",
                        "--out FOLDER", "The root of the sources, such as src/main/java.",
                        "--prefix TEXT", "What the names of the types begin with. Default: Db.",
                        "--keep-names", "Keeps SQL's names, instead of turning the_cart into theCart.",
                        "--check", "Writes nothing, and exits with 1 if the files are not as they would be written."));
            case SERVE ->
                new TreeMap<>(Map.of(
                        "--port N",
                        "The port; 0 for any that is free. Default: 8080.",
                        "--host ADDRESS",
                        "Where to listen. Default: 127.0.0.1. Any other than loopback needs --expose.",
                        "--expose PATTERN...",
                        "The routines that can be called, such as 'shop.*'. Default: those of the connection's own schemas.",
                        "--job FILE...",
                        "A job to serve, as /jobs/NAME.",
                        "--token-file FILE",
                        "Holds the bearer token that every request must send. Default: a new one, which is printed.",
                        "--no-token",
                        "Lets every user of this machine call. Only for loopback.",
                        "--allow-host NAME...",
                        "A further name by which clients or a proxy reach this server."));
            case SELFTEST ->
                new TreeMap<>(Map.of(
                        "--report FILE",
                                "Writes the findings to this file, for a bug report. Default: callpipe-selftest.txt.",
                        "--yes", "Runs without asking."));
            case INIT ->
                new TreeMap<>(Map.of(
                        "--schema NAME",
                                "The schema for the tables, which is made if it is missing. Default: callpipe.",
                        "--grant-to ROLE...", "A role that may use them.",
                        "--print", "Prints the SQL instead of running it."));
            case IMPORT -> Map.of();
            case LIST, STATUS -> Map.of("--json", "Prints JSON.");
            case FORGET ->
                new TreeMap<>(Map.of(
                        "--older-than AGE",
                        "Forgets only the keys or files that were done so long ago, such as 90d or 12h.",
                        "--steps",
                        "Forgets only which steps it ran, so that a changed job can resume it.",
                        "--yes",
                        "Forgets without asking."));
            case DESCRIBE ->
                new TreeMap<>(Map.of(
                        "--json", "Prints JSON.",
                        "--probe",
                                "Learns result columns that the catalog lacks, by a call with nulls that is rolled back.",
                        "--yes", "Probes without asking."));
        };
    }
}
