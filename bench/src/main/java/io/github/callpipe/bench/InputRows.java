package io.github.callpipe.bench;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;

/** The kinds of row that the workloads take. Each row follows from its number, so every contender gets the same rows. */
enum InputRows {
    NUMBER("n int"),
    MIXED("n int, t1 varchar(40), t2 varchar(40), t3 varchar(40), t4 varchar(40), m1 decimal(12,2),"
            + " m2 decimal(12,2), m3 decimal(12,2), m4 decimal(12,2), d1 date, d2 date, d3 date"),
    STATEMENT("sql text"),
    ORDER("n int, district_no int, customer_no int, items text");

    private final String columns;

    InputRows(String columns) {
        this.columns = columns;
    }

    /** Returns the fields with their types, as a table or a routine declares them. A comma and a space separate them. */
    String columns() {
        return columns;
    }

    List<String> fields() {
        return namesOf(columns);
    }

    static List<String> namesOf(String columns) {
        return Arrays.stream(columns.split(", ", -1))
                .map(column -> column.substring(0, column.indexOf(' ')))
                .toList();
    }

    List<Object> row(int n) {
        return switch (this) {
            case NUMBER -> List.of(n);
            case MIXED -> mixedRow(n);
            case STATEMENT -> List.of("INSERT INTO t VALUES (" + n + ", " + 2L * n + ")");
            case ORDER -> NewOrder.row(n);
        };
    }

    private static List<Object> mixedRow(int n) {
        LocalDate day = LocalDate.ofEpochDay(19_000 + n % 1000);
        BigDecimal amount = BigDecimal.valueOf(n % 100_000, 2);
        return List.of(
                n,
                "customer " + n,
                "some street " + n % 100,
                "a town",
                "note",
                amount,
                amount,
                amount,
                amount,
                day,
                day,
                day);
    }
}
