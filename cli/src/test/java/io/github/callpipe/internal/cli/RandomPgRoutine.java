package io.github.callpipe.internal.cli;

import java.util.Random;

final class RandomPgRoutine extends RandomRoutine {
    private static final String LOOK =
            "x := length(coalesce(current_setting('app.who', true), '')) + length(current_setting('work_mem'))"
                    + " + ascii(current_setting('random_page_cost'));";

    /** A routine that only seems to read gets the quickest form. */
    private final boolean seemsToRead = random.nextInt(3) == 0;

    RandomPgRoutine(Random random) {
        super(random);
    }

    @Override
    void begin() {
        setup.add("DROP SCHEMA IF EXISTS public, hidden CASCADE; CREATE SCHEMA public; CREATE SCHEMA hidden;"
                + " CREATE TABLE t (n int, seen bigint); CREATE TABLE account (k int PRIMARY KEY, v bigint);"
                + " CREATE TABLE results (n int CHECK (n <> 61), total bigint)");
    }

    @Override
    String assign(String variable, String value) {
        return variable + " := " + value + ";";
    }

    private String deed(int number) {
        String scratch = "scratch" + number;
        String deed = switch (random.nextInt(15)) {
            case 0 -> "SELECT count(*) INTO x FROM public.t;";
            case 1, 2 -> "INSERT INTO public.t SELECT n, count(*) FROM public.t RETURNING seen INTO x;";
            case 3 ->
                "INSERT INTO public.account VALUES (n % 3, n) ON CONFLICT (k) DO UPDATE SET v = account.v + 1 RETURNING v INTO x;";
            case 4 -> "INSERT INTO public.account VALUES (n % 50, n);";
            case 5 ->
                "IF n % 5 = 0 THEN RAISE 'no' USING ERRCODE = '"
                        + pick("P0001", "P0004", "22012", "42P01", "42P07", "40001", "53100") + "'; END IF;";
            case 6 -> "RAISE NOTICE 'at %', n;";
            case 7 ->
                "DECLARE c CURSOR FOR SELECT n; BEGIN OPEN c; FETCH c INTO x; "
                        + pick("", "IF n % 2 = 0 THEN CLOSE c; END IF;") + " END;";
            case 8 ->
                "DECLARE c CURSOR FOR SELECT n; BEGIN OPEN c; x := 1; EXCEPTION WHEN duplicate_cursor THEN CLOSE c; x := 2; END;";
            case 9 ->
                "CREATE TEMP TABLE " + scratch + " (v int) ON COMMIT DROP; x := 1;"
                        + pick("", " IF n % 4 > 0 THEN DROP TABLE " + scratch + "; END IF;");
            case 10 ->
                "CREATE TEMP TABLE IF NOT EXISTS " + scratch + " (v int) ON COMMIT " + pick("DELETE", "PRESERVE")
                        + " ROWS; INSERT INTO " + scratch + " VALUES (n); SELECT count(*) INTO x FROM " + scratch + ";";
            case 11 ->
                "PERFORM set_config(" + pick("'app.who'", "'app.' || 'who'") + ", repeat('a', n % 3), "
                        + pick("true", "true", "false") + ");";
            case 12 -> pick("SET LOCAL work_mem = '12345kB';", "EXECUTE 'SET LO' || 'CAL random_page' || '_cost = 7';");
            case 13 -> "PERFORM 1 FROM public.missing;";
            default -> LOOK;
        };
        return random.nextInt(4) == 0 ? swallowing(deed) : deed;
    }

    private static String swallowing(String statements) {
        return "BEGIN " + statements + " EXCEPTION WHEN OTHERS THEN x := -1; END;";
    }

    private void function(String head, String options, String body) {
        setup.add("CREATE FUNCTION " + head + " LANGUAGE plpgsql " + options + " AS $f$ DECLARE x int := 0; BEGIN "
                + body + " END $f$");
    }

    @Override
    String covered(int number) {
        if (form == Form.PROCEDURE && random.nextInt(10) == 0) {
            String ending = "INSERT INTO public.t VALUES (n, -1); " + pick("COMMIT;", "COMMIT;", "ROLLBACK;");
            setup.add("CREATE PROCEDURE hidden.finish" + number + "(n int) LANGUAGE plpgsql AS $f$ BEGIN " + ending
                    + " END $f$");
            return pick(
                    ending,
                    "PERFORM set_config('search_path', 'public, hidden', false); CALL finish" + number + "(n);");
        }
        String deed = deed(number);
        String name = "deed" + number;
        String hidden = "hidden." + name;
        String cover = "cover" + number;
        function(hidden + "(n int) RETURNS int", "", deed + " RETURN coalesce(x, 0);");
        return switch (seemsToRead ? 2 + random.nextInt(5) : random.nextInt(10)) {
            case 0 -> deed;
            case 1 -> "x := " + hidden + "(n);";
            case 2 -> {
                function(cover + "(n int) RETURNS int", "SET search_path = hidden", "RETURN " + name + "(n);");
                yield "x := " + cover + "(n);";
            }
            case 3 -> {
                setup.add("CREATE VIEW " + cover + " AS SELECT " + hidden + "(" + pick(4, 5, 7) + ") AS v");
                yield "SELECT v INTO x FROM " + cover + ";";
            }
            case 4 -> {
                String operator = "#".repeat(number + 2);
                setup.add("CREATE OPERATOR " + operator + " (RIGHTARG = int, FUNCTION = " + hidden + ")");
                yield "x := " + operator + " n;";
            }
            case 5 -> {
                setup.add("CREATE DOMAIN " + cover + " AS int CHECK (" + hidden + "(VALUE) >= 0)");
                yield "x := n::" + cover + ";";
            }
            case 6 -> {
                function(cover + "(n int) RETURNS int", "STABLE SET search_path = hidden", "RETURN " + name + "(n);");
                yield "x := " + cover + "(n);";
            }
            case 7 -> "EXECUTE format('SELECT hidden.%I($1)', 'de' || 'ed" + number + "') INTO x USING n;";
            case 8 -> {
                setup.add("CREATE TABLE " + cover + " (k int) PARTITION BY RANGE (k); CREATE TABLE part" + number
                        + " PARTITION OF " + cover + " DEFAULT");
                trigger(number, "INSERT", "part" + number, "NEW");
                tables.add(cover);
                yield "INSERT INTO " + cover + " VALUES (n);";
            }
            default -> {
                setup.add("CREATE TABLE " + cover + " (k int PRIMARY KEY); CREATE TABLE child" + number
                        + " (k int REFERENCES " + cover + " ON DELETE CASCADE);" + " CREATE VIEW children" + number
                        + " AS TABLE child" + number);
                trigger(number, "DELETE", "child" + number, "OLD");
                yield "INSERT INTO " + cover + " VALUES (n); INSERT INTO children" + number
                        + " VALUES (n); DELETE FROM " + cover + ";";
            }
        };
    }

    private void trigger(int number, String event, String table, String row) {
        function(
                "fire" + number + "() RETURNS trigger",
                "",
                "PERFORM hidden.deed" + number + "(" + row + ".k); RETURN NULL;");
        setup.add("CREATE TRIGGER fire AFTER " + event + " ON " + table + " FOR EACH ROW EXECUTE FUNCTION fire" + number
                + "()");
    }

    @Override
    void define(String deeds) {
        String body =
                pick("", LOOK + " total := x; ", LOOK + " SELECT count(*) + x INTO total FROM public.t; ") + deeds;
        body = "total := 0; " + (random.nextInt(6) == 0 ? swallowing(body) + " total := total + x;" : body);
        if (form == Form.PROCEDURE) {
            setup.add(
                    "CREATE PROCEDURE work(n int, d numeric, OUT total bigint) LANGUAGE plpgsql AS $f$ DECLARE x int := 0; BEGIN "
                            + body + " total := total + d; END $f$");
        } else {
            String options = seemsToRead ? pick("", "STABLE") : "";
            function(
                    form == Form.ROWS
                            ? "work(n int, d numeric) RETURNS TABLE (total bigint)"
                            : "work(n int, d numeric, OUT total bigint)",
                    options,
                    body + " total := total + d;"
                            + (form == Form.ROWS ? " FOR i IN 1 .. n % 3 LOOP RETURN NEXT; END LOOP;" : ""));
        }
    }
}
