package io.github.callpipe.bench;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.testkit.Engine;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * The new-order transaction of TPC-C, for one warehouse. The tables have the specification's numbers of rows, but only
 * the columns that this transaction uses, and the keys are drawn evenly. It is no audited TPC-C result.
 */
final class NewOrder {
    private static final int DISTRICTS = 10;
    private static final int CUSTOMERS_PER_DISTRICT = 3000;
    private static final int ITEMS = 100_000;
    private static final int FAILS_EVERY = 100;

    private static final String BEFORE_LINES = """
        SELECT tax INTO house_tax FROM warehouse WHERE id = 1;
        SELECT tax, next_order INTO local_tax, order_no FROM district WHERE id = district_no FOR UPDATE;
        UPDATE district SET next_order = order_no + 1 WHERE id = district_no;
        SELECT discount INTO rebate FROM customer WHERE district = district_no AND id = customer_no;
        INSERT INTO open_order VALUES (district_no, order_no);
        """;

    private static final String EACH_LINE = """
        SELECT quantity, note INTO in_stock, stock_note FROM stock WHERE item = wanted.item_no FOR UPDATE;
        UPDATE stock SET quantity = in_stock - wanted.units + CASE WHEN in_stock < wanted.units + 10 THEN 91 ELSE 0 END,
            sold = sold + wanted.units, order_count = order_count + 1 WHERE item = wanted.item_no;
        INSERT INTO order_line VALUES
            (district_no, order_no, line_no, wanted.item_no, wanted.units, wanted.units * unit_price, stock_note);
        """;

    private static final String AFTER_LINES = """
        INSERT INTO orders VALUES (district_no, order_no, customer_no, CURRENT_TIMESTAMP, line_no,
            ROUND(line_sum * (1 - rebate) * (1 + house_tax + local_tax), 2), n);
        """;

    private NewOrder() {}

    static Workload workload(Engine engine) {
        List<String> setup = List.of(
                "CREATE TABLE warehouse (id int PRIMARY KEY, tax decimal(4,4))",
                "CREATE TABLE district (id int PRIMARY KEY, tax decimal(4,4), next_order int)",
                "CREATE TABLE customer (district int, id int, discount decimal(4,4), PRIMARY KEY (district, id))",
                "CREATE TABLE item (id int PRIMARY KEY, price decimal(5,2))",
                "CREATE TABLE stock (item int PRIMARY KEY, quantity int, sold int, order_count int, note char(24))",
                "CREATE TABLE orders (district int, id int, customer int, entered timestamp, line_count int,"
                        + " total decimal(12,2), request int, PRIMARY KEY (district, id))",
                "CREATE TABLE open_order (district int, id int, PRIMARY KEY (district, id))",
                "CREATE TABLE order_line (district int, order_id int, line int, item int, quantity int,"
                        + " amount decimal(6,2), note char(24), PRIMARY KEY (district, order_id, line))",
                "CREATE VIEW t AS SELECT 2 * request AS v FROM orders",
                "INSERT INTO warehouse VALUES (1, 0.1)",
                "INSERT INTO district SELECT seq, 0.05, 1 FROM " + numbers(engine, DISTRICTS),
                "INSERT INTO customer SELECT id, seq, 0.02 FROM district, " + numbers(engine, CUSTOMERS_PER_DISTRICT),
                "INSERT INTO item SELECT seq, 1 + seq % 100 FROM " + numbers(engine, ITEMS),
                "INSERT INTO stock SELECT id, 10 + id % 91, 0, 0, 'on the usual shelf' FROM item",
                engine.pick(forPostgreSql(), forMariaDb()));
        List<String> reset = engine.pick(
                List.of("TRUNCATE orders, open_order, order_line", "VACUUM ANALYZE district, customer, item, stock"),
                List.of("TRUNCATE orders", "TRUNCATE open_order", "TRUNCATE order_line"));
        return new Workload(
                "TPC-C new-order",
                engine,
                Workload.Form.WRITES_OR_FAILS,
                "new_order",
                InputRows.ORDER,
                setup,
                null,
                8000,
                reset,
                FAILS_EVERY);
    }

    /** Returns an order of 5 to 15 lines. In one order of a hundred, the last line names an item that does not exist. */
    static List<Object> row(int n) {
        SplittableRandom random = new SplittableRandom(n);
        int lines = random.nextInt(5, 16);
        String items = IntStream.rangeClosed(1, lines)
                .map(line -> line == lines && n % FAILS_EVERY == 0 ? ITEMS + 1 : 1 + random.nextInt(ITEMS))
                .mapToObj(item -> "{\"item_no\":" + item + ",\"units\":" + random.nextInt(1, 11) + "}")
                .collect(joining(",", "[", "]"));
        return List.of(n, 1 + random.nextInt(DISTRICTS), 1 + random.nextInt(CUSTOMERS_PER_DISTRICT), items);
    }

    private static String numbers(Engine engine, int last) {
        return engine.pick("generate_series(1, " + last + ") seq", "seq_1_to_" + last);
    }

    private static String forPostgreSql() {
        return """
            CREATE PROCEDURE new_order(%s) LANGUAGE plpgsql AS $$
            DECLARE order_no int; in_stock int; line_no int := 0; house_tax numeric; local_tax numeric; rebate numeric;
                unit_price numeric; line_sum numeric := 0; stock_note char(24); wanted record;
            BEGIN
                %s
                FOR wanted IN SELECT * FROM json_to_recordset(items::json) AS j(item_no int, units int) LOOP
                    SELECT price INTO unit_price FROM item WHERE id = wanted.item_no;
                    IF NOT FOUND THEN RAISE 'There is no such item.'; END IF;
                    line_no := line_no + 1; line_sum := line_sum + wanted.units * unit_price;
                    %s
                END LOOP;
                %s
            END $$
            """.formatted(InputRows.ORDER.columns(), BEFORE_LINES, EACH_LINE, AFTER_LINES);
    }

    private static String forMariaDb() {
        return """
            CREATE PROCEDURE new_order(%s) BEGIN
                DECLARE order_no, in_stock int; DECLARE line_no int DEFAULT 0;
                DECLARE house_tax, local_tax, rebate decimal(4,4); DECLARE unit_price decimal(5,2);
                DECLARE line_sum decimal(12,2) DEFAULT 0; DECLARE stock_note char(24);
                %s
                FOR wanted IN (SELECT * FROM JSON_TABLE(items, '$[*]'
                        COLUMNS (item_no int PATH '$.item_no', units int PATH '$.units')) j) DO
                    SET unit_price = (SELECT price FROM item WHERE id = wanted.item_no);
                    IF unit_price IS NULL THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'There is no such item.'; END IF;
                    SET line_no = line_no + 1, line_sum = line_sum + wanted.units * unit_price;
                    %s
                END FOR;
                %s
            END
            """.formatted(InputRows.ORDER.columns(), BEFORE_LINES, EACH_LINE, AFTER_LINES);
    }
}
