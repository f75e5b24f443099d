package io.github.callpipe;

import static io.github.callpipe.Fixtures.column;
import static io.github.callpipe.Fixtures.failure;
import static io.github.callpipe.Fixtures.json;
import static io.github.callpipe.Fixtures.numbers;
import static io.github.callpipe.Fixtures.on;
import static io.github.callpipe.Fixtures.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import java.time.Instant;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What only PostgreSQL has. */
@Tag("server")
class PostgresTest {
    private static Callpipe with(String... setup) {
        return on(Database.fresh(Engine.POSTGRESQL, setup));
    }

    @Test
    void theOverloadThatUsesTheMostFieldsIsTaken() {
        Callpipe callpipe = with(
                "CREATE FUNCTION area(w int) RETURNS text LANGUAGE sql RETURN 'square'",
                "CREATE FUNCTION area(w date) RETURNS text LANGUAGE sql RETURN 'day'",
                "CREATE FUNCTION area(w int, h int) RETURNS text LANGUAGE sql RETURN 'box'");
        assertThat(TestCall.of(callpipe, "area")
                        .list(List.of(row("w", 1, "h", 2)))
                        .get(0))
                .containsEntry("result", "box");
        assertThat(failure(() -> TestCall.of(callpipe, "area").list(column("w", 1))))
                .hasMessageContainingAll("w integer", "w date");
        assertThat(TestCall.of(callpipe, "area(int4)").list(column("w", 1)).get(0))
                .containsEntry("result", "square");
    }

    @Test
    void defaultsApplyAnywhereWithANote() {
        List<String> notes = new ArrayList<>();
        Callpipe callpipe = with(
                "CREATE PROCEDURE label(a text, INOUT colour text DEFAULT 'B', c text DEFAULT 'C') LANGUAGE plpgsql AS $$ BEGIN colour := a || colour || c; END $$");
        for (int batch : new int[] {1, 5}) {
            assertThat(TestCall.of(callpipe, "label")
                            .batch(batch)
                            .messages(notes::add)
                            .list(Collections.nCopies(2, row("c", "z", "a", "x", "size", "large"))))
                    .extracting(row -> row.get("colour"))
                    .containsExactly("xBz", "xBz");
        }
        assertThat(notes.get(0)).contains("colour", "takes its default");
    }

    @Test
    void namesResolveAsTheServerWould() {
        Callpipe callpipe = with(
                "CREATE SCHEMA \"Sales $$ 'Team\"",
                "CREATE FUNCTION \"Sales $$ 'Team\".\"Get?\"(n int) RETURNS int LANGUAGE sql RETURN n",
                "CREATE FUNCTION \"Pick\"() RETURNS text LANGUAGE sql RETURN 'quoted'",
                "CREATE FUNCTION pick() RETURNS text LANGUAGE sql RETURN 'folded'");
        assertThat(TestCall.of(callpipe, "\"Sales $$ 'Team\".get?").list(numbers(2)))
                .hasSize(2);
        assertThat(json(TestCall.of(callpipe, "Pick").once())).containsExactly("{'result':'folded'}");
        assertThat(json(TestCall.of(callpipe, "\"Pick\"").once())).containsExactly("{'result':'quoted'}");
    }

    @Test
    void compositesArraysAndSetsTakeTheirShapes() {
        Callpipe callpipe = with(
                "CREATE TYPE place AS (city text, zip int)",
                "CREATE FUNCTION home(n int) RETURNS place LANGUAGE sql STRICT RETURN ROW('Bonn', n)::place",
                "CREATE FUNCTION homes(n int) RETURNS TABLE (p place) LANGUAGE sql AS 'SELECT home(n)'",
                "CREATE FUNCTION maybe(n int) RETURNS SETOF place LANGUAGE sql AS 'SELECT home(n) UNION ALL SELECT NULL'",
                "CREATE FUNCTION rev(VARIADIC xs int[]) RETURNS int[] LANGUAGE sql RETURN ARRAY[xs[2], xs[1]]");
        assertThat(json(TestCall.of(callpipe, "home").list(column("n", 1, null))))
                .containsExactly("{'n':1,'city':'Bonn','zip':1}", "{'n':null,'city':null,'zip':null}");
        assertThat(json(TestCall.of(callpipe, "homes").list(numbers(2))))
                .endsWith("{'n':2,'p':{'city':'Bonn','zip':2}}");
        assertThat(json(TestCall.of(callpipe, "maybe").list(numbers(2))))
                .endsWith("{'n':2,'city':'Bonn','zip':2}", "{'n':2,'city':null,'zip':null}");
        assertThat(json(TestCall.of(callpipe, "rev")
                        .arg("xs", new int[] {1, 2})
                        .unnest()
                        .once()))
                .containsExactly("{'result':2}", "{'result':1}");
        assertThat(json(TestCall.of(callpipe, "generate_series(int, int)")
                        .arg("1", 1)
                        .map("2", "n")
                        .list(column("n", 0, 1))))
                .containsExactly("{'n':1,'result':1}");
    }

    @Test
    void anOpenRecordTakesItsColumnsFromTheListOrTheResult() {
        Callpipe callpipe = with(
                "CREATE FUNCTION loose(n int) RETURNS SETOF record LANGUAGE sql AS 'SELECT n AS a, 2.50 AS b'",
                "CREATE FUNCTION strict_(n int) RETURNS SETOF record LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT n; END'");
        assertThat(json(TestCall.of(callpipe, "loose").list(numbers(2)))).endsWith("{'n':2,'a':2,'b':2.50}");
        assertThat(failure(() -> TestCall.of(callpipe, "strict_").list(numbers(2))))
                .hasMessageContaining("use fields()");
        assertThat(json(TestCall.of(callpipe, "strict_").fields("v:int").list(numbers(2))))
                .endsWith("{'n':2,'v':2}");
    }

    @Test
    void aColumnThatAppearsLateIsNeverDropped() {
        Callpipe callpipe = with(
                "CREATE FUNCTION grow(n int) RETURNS refcursor LANGUAGE plpgsql AS $$ DECLARE c refcursor := 'same'; BEGIN"
                        + " IF n < 3 THEN OPEN c FOR SELECT 1 AS a; ELSE OPEN c FOR SELECT 1 AS a, 2 AS b; END IF; RETURN c; END $$");
        assertThat(failure(() -> TestCall.of(callpipe, "grow").list(numbers(3))))
                .hasMessageContainingAll("row 3", "fields(\"a\", \"b\")");
        assertThat(json(TestCall.of(callpipe, "grow")
                        .commitAtEnd()
                        .fields("a", "b")
                        .list(numbers(3))))
                .containsExactly("{'n':1,'a':1,'b':null}", "{'n':2,'a':1,'b':null}", "{'n':3,'a':1,'b':2}");
    }

    @Test
    void theZoneIsTheDatabasesAndNeverTheJvms() {
        Database database = Database.fresh(
                Engine.POSTGRESQL, "CREATE FUNCTION clock(t timestamptz) RETURNS time LANGUAGE sql RETURN t::time");
        database.run("ALTER DATABASE " + database.name() + " SET timezone = 'Asia/Tokyo'");
        TestCall call = TestCall.of(on(database), "clock").arg("t", Instant.parse("2024-06-01T00:00:00Z"));
        assertThat(call.once().get(0)).containsEntry("result", LocalTime.of(9, 0));
        assertThat(call.timeZone("UTC+2").once().get(0)).containsEntry("result", LocalTime.of(2, 0));
        assertThat(failure(() -> call.timeZone("Mars/Olympus").once())).matches(CallpipeException::isRefused);
    }

    @Test
    void batchesNeedNoPrivilegesAndWorkReadOnly() {
        Database database = Database.fresh(
                Engine.POSTGRESQL, "CREATE PROCEDURE neg(n int, OUT m int) LANGUAGE plpgsql AS 'BEGIN m := -n; END'");
        database.run(
                "CREATE ROLE reader LOGIN",
                "REVOKE TEMP ON DATABASE " + database.name() + " FROM PUBLIC",
                "ALTER ROLE reader SET default_transaction_read_only = on");
        List<String> notes = new ArrayList<>();
        Callpipe callpipe =
                Callpipe.on(new Sql(database.jdbcUrl().replace("user=postgres", "user=reader")).dataSource());
        assertThat(TestCall.of(callpipe, "neg")
                        .messages(notes::add)
                        .run(numbers(500))
                        .roundTrips())
                .isLessThan(40);
        assertThat(notes).singleElement().asString().contains("UTC");
    }

    @Test
    void aUserWithoutPlpgsqlOrATypesSchemaGetsSingleCalls() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE ROLE limited LOGIN",
                "CREATE SCHEMA private",
                "CREATE TYPE private.letter AS ENUM ('a')",
                "CREATE FUNCTION spell(x private.letter) RETURNS text LANGUAGE sql AS 'SELECT x::text'",
                "REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC");
        Callpipe callpipe =
                Callpipe.on(new Sql(database.jdbcUrl().replace("user=postgres", "user=limited")).dataSource());
        assertThat(TestCall.of(callpipe, "spell").list(column("x", "a", null)))
                .extracting(row -> row.get("result"))
                .containsExactly("a", null);
        assertThat(TestCall.of(callpipe, "md5(text)").map("1", "n").list(numbers(3)))
                .hasSize(3);
    }

    @Test
    void aStatementTimeoutIsNotSpentByTheWholeBatch() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE FUNCTION nap(n int) RETURNS int LANGUAGE sql AS 'SELECT n FROM pg_sleep(0.3)'");
        database.run("ALTER DATABASE " + database.name() + " SET statement_timeout = '3s'");
        assertThat(TestCall.of(on(database), "nap").batch(12).list(numbers(12))).hasSize(12);
    }

    @Test
    void theServersTimeoutIsATimeoutButAnAdministratorsCancelIsNot() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE PROCEDURE nap(n int) LANGUAGE sql AS 'SELECT pg_sleep(60)'",
                "CREATE PROCEDURE cancelled(n int) LANGUAGE sql AS 'SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(60)'");
        assertThat(failure(() -> TestCall.of(on(database), "cancelled").run(numbers(1)))
                        .code())
                .isEqualTo(CallpipeException.Code.DATABASE_ERROR);
        database.run("ALTER DATABASE " + database.name() + " SET statement_timeout = '2s'");
        assertThat(failure(() -> TestCall.of(on(database), "nap").run(numbers(1)))
                        .code())
                .isEqualTo(CallpipeException.Code.TIMED_OUT);
    }

    @Test
    void aCheckpointOutlivesAChangeOfTheSearchPath() {
        Database database = Database.fresh(
                Engine.POSTGRESQL,
                "CREATE SCHEMA other",
                "CREATE PROCEDURE wander(n int) LANGUAGE plpgsql AS 'BEGIN SET search_path = other; END'");
        TestCall.of(on(database), "wander").checkpoint("c").run(numbers(50));
        assertThat(database.value("SELECT format_version, last_row, finished FROM public.callpipe_checkpoint"))
                .isEqualTo("3|50|1");
    }

    @Test
    void theServersOwnFunctionsCanBeCalled() {
        Callpipe callpipe = with();
        assertThat(json(TestCall.of(callpipe, "jsonb_each_text")
                        .arg("1", Map.of("k", 1))
                        .once()))
                .containsExactly("{'key':'k','value':'1'}");
        assertThat(json(TestCall.of(callpipe, "make_interval").arg("days", 3).once()))
                .containsExactly("{'result':'3 days'}");
        assertThat(json(TestCall.of(callpipe, "concat_ws")
                        .arg("1", "-")
                        .arg("2", List.of("a", "b"))
                        .once()))
                .containsExactly("{'result':'a-b'}");
    }
}
