package io.github.callpipe.e2e;

import java.util.Random;

final class RandomPgRoutine extends RandomRoutine {
    private static final String LOOK =
            "x := length(coalesce(current_setting('app.who', true), '')) + length(current_setting('work_mem'))"
                    + " + ascii(current_setting('random_page_cost'));";

    /** A routine that only seems to read gets the quickest form. */
    private final boolean seemsToRead = random.nextInt(3) == 0;

    RandomPgRoutine(Random random, RandomOptions options) {
        super(random, options);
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
        if (options.outsideEffects && (number == 0 || random.nextInt(3) == 0)) {
            return outsideEffect(number);
        }
        if (options.plainDeedsOnly()) {
            return pick(
                    "INSERT INTO public.t VALUES (n, 0); x := n;",
                    "RAISE NOTICE 'at %', n;",
                    options.rowsMayFail ? "IF n % 5 = 0 THEN RAISE 'no'; END IF;" : "x := n;");
        }
        return random.nextInt(4) == 0 ? boundToItsTransaction(number) : ordinaryDeed(number);
    }

    private String outsideEffect(int number) {
        if (random.nextInt(3) > 0) {
            String sequence = "public.counter" + number;
            setup.add("CREATE SEQUENCE " + sequence);
            resets.add("ALTER SEQUENCE " + sequence + " RESTART");
            return "x := nextval('" + sequence + "');" + pick("", " INSERT INTO public.t VALUES (n, x);");
        }
        String sent = "public.sent" + number;
        setup.add("CREATE SCHEMA IF NOT EXISTS links; CREATE EXTENSION IF NOT EXISTS dblink SCHEMA links;"
                + " CREATE TABLE " + sent + " (k int)");
        tables.add(sent);
        return "IF links.dblink_get_connections() IS NULL THEN PERFORM links.dblink_connect('back', format("
                + "'host=127.0.0.1 port=%s dbname=%s user=%s sslmode=disable', current_setting('port'), current_database(), session_user));"
                + " END IF; PERFORM links.dblink_exec('back', format('INSERT INTO " + sent + " VALUES (%s)', n));";
    }

    /** A dry run has no commits for a deferred trigger to wait for, and a commit that is refused may repeat a call. */
    private String boundToItsTransaction(int number) {
        String table = "public.entries" + number;
        int kind = random.nextInt(options.dryRun ? 1 : options.outsideEffects ? 2 : 3);
        if (kind == 0) {
            setup.add("CREATE TABLE " + table + " (at timestamptz DEFAULT now())");
            resets.add("DELETE FROM " + table);
            return "SELECT count(*) INTO x FROM " + table + " WHERE at = now(); INSERT INTO " + table
                    + " DEFAULT VALUES;";
        }
        String writes = "INSERT INTO public.t SELECT -NEW.k, count(*) FROM " + table + ";";
        String checksWhatTheNextRowRepairs = "IF NEW.k % 3 = 1 AND NOT EXISTS (SELECT FROM " + table
                + " WHERE k > NEW.k) THEN RAISE 'left open'; END IF;";
        setup.add("CREATE TABLE " + table + " (k int)");
        tables.add(table);
        function(
                "settle" + number + "() RETURNS trigger",
                "",
                (kind == 1 ? writes : checksWhatTheNextRowRepairs) + " RETURN NULL;");
        setup.add("CREATE CONSTRAINT TRIGGER settle AFTER INSERT ON " + table
                + " DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION settle" + number + "()");
        return "INSERT INTO " + table + " VALUES (n);";
    }

    private String ordinaryDeed(int number) {
        String conflict = options.outsideEffects ? "P0001" : "40001";
        String scratch = "scratch" + number;
        String deed = switch (random.nextInt(15)) {
            case 0 -> "SELECT count(*) INTO x FROM public.t;";
            case 1, 2 -> "INSERT INTO public.t SELECT n, count(*) FROM public.t RETURNING seen INTO x;";
            case 3 ->
                "INSERT INTO public.account VALUES (n % 3, n) ON CONFLICT (k) DO UPDATE SET v = account.v + 1 RETURNING v INTO x;";
            case 4 -> "INSERT INTO public.account VALUES (n % 50, n);";
            case 5 ->
                "IF n % 5 = 0 THEN RAISE 'no' USING ERRCODE = '"
                        + pick("P0001", "P0004", "22012", "42P01", "42P07", conflict, "53100") + "'; END IF;";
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

    private void function(String head, String attributes, String body) {
        setup.add("CREATE FUNCTION " + head + " LANGUAGE plpgsql " + attributes + " AS $f$ DECLARE x int := 0; BEGIN "
                + body + " END $f$");
    }

    @Override
    String covered(int number) {
        if (form == Form.PROCEDURE && !options.plainDeedsOnly() && random.nextInt(10) == 0) {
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
        return switch (seemsToRead ? 2 + random.nextInt(5) : random.nextInt(options.orderFree ? 9 : 10)) {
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
        String start = pick("", LOOK + " total := x; ", LOOK + " SELECT count(*) + x INTO total FROM public.t; ");
        String body = (options.orderFree ? "" : start) + deeds;
        body = "total := 0; " + (random.nextInt(6) == 0 ? swallowing(body) + " total := total + x;" : body);
        if (form == Form.PROCEDURE) {
            setup.add(
                    "CREATE PROCEDURE work(n int, d numeric, OUT total bigint) LANGUAGE plpgsql AS $f$ DECLARE x int := 0; BEGIN "
                            + body + " total := total + d; END $f$");
        } else {
            // In a shared transaction, a function that is declared STABLE may be sent again.
            boolean mayBeStable = seemsToRead && !(options.outsideEffects && options.sharedTransaction);
            String attributes = mayBeStable ? pick("", "STABLE") : "";
            function(
                    form == Form.ROWS
                            ? "work(n int, d numeric) RETURNS TABLE (total bigint)"
                            : "work(n int, d numeric, OUT total bigint)",
                    attributes,
                    body + " total := total + d;"
                            + (form == Form.ROWS ? " FOR i IN 1 .. n % 3 LOOP RETURN NEXT; END LOOP;" : ""));
        }
    }
}
