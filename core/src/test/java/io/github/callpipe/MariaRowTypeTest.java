package io.github.callpipe;

import static io.github.callpipe.Fixtures.failure;
import static io.github.callpipe.Fixtures.json;
import static io.github.callpipe.Fixtures.on;
import static io.github.callpipe.Fixtures.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Anchored and row types, and functions with OUT parameters. */
@Tag("server")
class MariaRowTypeTest {
    private static Database shared;

    @BeforeAll
    static void makeRoutines() {
        shared = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (id int, price decimal(8,2), name varchar(3), day date)",
                "CREATE PROCEDURE anchored(k TYPE OF t.id, OUT p TYPE OF t.price) SET p = k / 2",
                "CREATE PROCEDURE whole(INOUT r ROW TYPE OF t, k int) SET r.id = r.id + k",
                "CREATE PROCEDURE listed(k int, r ROW(`the id` int, b varbinary(4), s varchar(3)), OUT o ROW(n decimal(4,1))) BEGIN SET o.n = r.`the id` + k; SELECT r.b AS b, r.s AS s; END",
                "CREATE FUNCTION split(k int, OUT rest int, INOUT s varchar(9)) RETURNS int BEGIN SET rest = k % 3, s = CONCAT(s, '!'); RETURN k DIV 3; END",
                "CREATE FUNCTION total(r ROW(a int, b int)) RETURNS int RETURN r.a + r.b",
                "SET sql_mode = ORACLE",
                "CREATE PROCEDURE ora(k t.id%TYPE, r OUT t%ROWTYPE) AS BEGIN r.id := k; r.price := 2; END",
                "CREATE PACKAGE pack AS PROCEDURE half(k t.id%TYPE, p OUT t.price%TYPE); END",
                "CREATE PACKAGE BODY pack AS PROCEDURE half(k t.id%TYPE, p OUT t.price%TYPE) AS BEGIN p := k / 2; END; END");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "anchored | {'k':5} | {'k':5,'p':2.50}",
                "pack.half | {'k':5} | {'k':5,'p':2.50}",
                "whole | {'r':{'id':1,'price':2,'name':'é','day':'2024-02-01'},'k':2} | {'r':{'id':3,'price':2.00,'name':'é','day':'2024-02-01'},'k':2}",
                "whole | {'r':null,'k':2} | {'r':{'id':null,'price':null,'name':null,'day':null},'k':2}",
                "listed | {'k':1,'r':{'the id':2,'b':'\\\\x00ff','s':'😀'}} | {'k':1,'r':{'the id':2,'b':'\\\\x00ff','s':'😀'},'b':'\\\\x00ff','s':'😀','o':{'n':3.0}}",
                "split | {'k':7,'s':'a'} | {'k':7,'s':'a!','result':2,'rest':1}",
                "total | {'r':{'a':1,'b':2}} | {'r':{'a':1,'b':2},'result':3}",
                "ora | {'k':4} | {'k':4,'r':{'id':4,'price':2.00,'name':null,'day':null}}"
            })
    void valuesKeepTheirTypes(String routine, String input, String output) {
        for (int batch : new int[] {1, 2}) {
            assertThat(json(TestCall.of(on(shared), routine).batch(batch).list(Collections.nCopies(4, parsed(input)))))
                    .hasSize(4)
                    .containsOnly(output);
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "anchored | {'k':1.5}",
                "ora | {'k':1.5}",
                "pack.half | {'k':1.5}",
                "whole | {'r':{'price':1.234},'k':1}",
                "whole | {'r':{'name':'four'},'k':1}",
                "listed | {'k':1,'r':{'the id':1.5}}"
            })
    void whatDoesNotFitIsRefused(String routine, String input) {
        assertThat(failure(() -> TestCall.of(on(shared), routine).list(List.of(parsed(input))))
                        .sqlState())
                .startsWith("22");
    }

    @Test
    void rowsWorkUnderOraclesSyntaxToo() {
        Callpipe callpipe = Callpipe.on(new Sql(shared.jdbcUrl() + "&sessionVariables=sql_mode=ORACLE").dataSource());
        assertThat(json(TestCall.of(callpipe, "ora").arg("k", 4).once()))
                .containsExactly("{'r':{'id':4,'price':2.00,'name':null,'day':null}}");
    }

    @Test
    void aUserWhoCannotSeeTheTableIsTold() {
        shared.run("CREATE USER caller@localhost", "GRANT EXECUTE ON " + shared.name() + ".* TO caller@localhost");
        Callpipe callpipe = Callpipe.on(new Sql(shared.jdbcUrl().replace("user=root", "user=caller")).dataSource());
        List<String> notes = new ArrayList<>();
        assertThat(json(TestCall.of(callpipe, "anchored")
                        .messages(notes::add)
                        .arg("k", 5)
                        .once()))
                .containsExactly("{'p':'2.50'}");
        assertThat(notes).anyMatch(note -> note.contains("may round"));
        assertThat(failure(
                        () -> TestCall.of(callpipe, "total").arg("r", Map.of()).once()))
                .hasMessageContaining("may not see");
    }

    private static Map<String, Object> parsed(String text) {
        Map<String, Object> row = new LinkedHashMap<>();
        ((Map<?, ?>) JsonText.parse(text.replace('\'', '"'))).forEach((key, value) -> row.put((String) key, value));
        return row;
    }
}
