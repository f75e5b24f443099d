package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.config.Key;
import java.util.Map;
import java.util.TreeMap;

/** The commands. */
enum Verb {
    CALL(
            "ROUTINE",
            true,
            "Calls a routine for every input row, or once if there is no input.",
            "callpipe call shop.quote --db demo --in examples/orders.csv",
            "callpipe call shop.stock --db demo --arg sku=LAMP",
            "callpipe call pricing.quote --db postgresql://app@localhost/shop \\",
            "    --in orders.csv --map p_customer=id --out quotes.csv --rejects bad.csv"),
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
            "callpipe describe shop.history --db demo --probe");

    final String operand;
    final boolean needsOperand;
    final String help;
    final String examples;

    Verb(String operand, boolean needsOperand, String help, String... examples) {
        this.operand = operand;
        this.needsOperand = needsOperand;
        this.help = help;
        this.examples = String.join("\n", examples);
    }

    String word() {
        return Words.lower(name());
    }

    boolean takes(Key key) {
        return switch (this) {
            case CALL -> true;
            case LIST, DESCRIBE -> key.group() == Key.Group.DATABASE || key == Key.KIND || key == Key.FORMAT;
        };
    }

    /** The switches that are no part of a job. */
    Map<String, String> switches() {
        return switch (this) {
            case CALL -> Map.of();
            case LIST -> Map.of("--json", "Prints JSON.");
            case DESCRIBE ->
                new TreeMap<>(Map.of(
                        "--json", "Prints JSON.",
                        "--probe",
                                "Learns result columns that the catalog lacks, by a call with nulls that is rolled back.",
                        "--yes", "Probes without asking."));
        };
    }
}
