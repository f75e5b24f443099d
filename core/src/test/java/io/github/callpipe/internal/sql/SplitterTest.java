package io.github.callpipe.internal.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.internal.value.BadValueException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SplitterTest {
    private static final Set<LexicalRule> POSTGRES = Set.of(
            LexicalRule.DOLLAR_QUOTES,
            LexicalRule.ESCAPE_STRINGS,
            LexicalRule.NESTED_COMMENTS,
            LexicalRule.CLIENT_COMMANDS,
            LexicalRule.ATOMIC_BODIES);
    private static final Set<LexicalRule> MARIADB = Set.of(
            LexicalRule.BACKSLASH_ESCAPES,
            LexicalRule.DOUBLE_QUOTED_STRINGS,
            LexicalRule.BACKTICK_NAMES,
            LexicalRule.HASH_COMMENTS,
            LexicalRule.EXECUTABLE_COMMENTS,
            LexicalRule.CLIENT_COMMANDS,
            LexicalRule.DELIMITER_LINES);
    private static final Set<LexicalRule> OTHERS =
            Set.of(LexicalRule.SET_TERM, LexicalRule.SLASH_LINES, LexicalRule.GO_LINES);
    private static final String[] NOISE = {
        ";",
        "'",
        "\"",
        "`",
        "\\",
        "$$",
        "$a$",
        "--",
        "#",
        "/*",
        "*/",
        "\n",
        "BEGIN",
        "END",
        "CASE",
        "(",
        ")",
        " ",
        "DELIMITER",
        "GO",
        "/",
        "é",
        "E",
        "!",
        "CREATE PROCEDURE",
        "VALUES",
        "1"
    };

    private static List<String> texts(String script, Set<LexicalRule> syntax) {
        return ScriptSplitter.split(script, syntax).stream()
                .map(SqlStatement::text)
                .toList();
    }

    private static String noise(Random random, int most) {
        return random.ints(random.nextInt(most), 0, NOISE.length)
                .mapToObj(i -> NOISE[i])
                .collect(joining());
    }

    private static String comment(Random random, Set<LexicalRule> syntax) {
        String text = noise(random, 6);
        return random.nextBoolean()
                ? "/* " + text.replace("*", "") + " */"
                : (syntax == MARIADB && random.nextBoolean() ? "#" : "-- ") + text.replace("\n", "") + "\n";
    }

    private static String quoted(Random random, Set<LexicalRule> syntax) {
        String text = noise(random, 6);
        String escaped = text.replace("\\", "\\\\").replace("'", "\\'");
        return switch (random.nextInt(3) + (syntax == POSTGRES ? 0 : syntax == MARIADB ? 3 : 6)) {
            case 0 -> "$q$" + text + " $q$";
            case 1 -> "E'" + escaped + "'";
            case 3 -> "'" + escaped + "'";
            case 4 -> "`" + text.replace("`", "``") + "`";
            case 5 -> "\"" + text.replace("\\", "\\\\").replace("\"", "\"\"") + "\"";
            case 6 -> "\"" + text.replace("\"", "\"\"") + "\"";
            default -> "'" + text.replace("'", "''") + "'";
        };
    }

    private static String statement(Random random, Set<LexicalRule> syntax) {
        String select =
                "SELECT " + quoted(random, syntax) + " " + comment(random, syntax) + ", CASE WHEN a THEN 4 / 2 END";
        String branch = syntax == POSTGRES
                ? ""
                : "IF a THEN BEGIN " + select + "; END; END IF; CASE a WHEN 1 THEN x; END CASE; ";
        return random.nextInt(3) > 0
                ? select
                : "CREATE PROCEDURE p(begin int) BEGIN ATOMIC " + branch + select + "; END";
    }

    @Test
    void statementsSplitBackIntoThemselves() {
        for (int seed = 0; seed < 3000; seed++) {
            Random random = new Random(seed);
            Set<LexicalRule> syntax = List.of(POSTGRES, MARIADB, OTHERS).get(seed % 3);
            List<String> statements = Stream.generate(() -> statement(random, syntax))
                    .limit(random.nextInt(5))
                    .toList();
            StringBuilder script = new StringBuilder();
            for (String statement : statements) {
                String term = List.of("$$", "//", ";;", "|").get(random.nextInt(4));
                script.append(random.nextBoolean() ? comment(random, syntax) : "")
                        .append(
                                switch (syntax == POSTGRES ? 0 : random.nextInt(3)) {
                                    case 0 -> statement + (random.nextBoolean() ? ";" : " ; ;\r\n");
                                    case 1 ->
                                        syntax == MARIADB
                                                ? "\nDELIMITER " + term + "\n" + statement + term + "\ndelimiter ;\n"
                                                : "SET TERM ^ ;" + statement + "^ SET TERM ; ^";
                                    default ->
                                        statement
                                                + (syntax == MARIADB
                                                        ? ";"
                                                        : random.nextBoolean() ? "\n/\n" : "\n go -- next\n");
                                });
            }
            assertThat(texts(script.toString(), syntax)).as(script.toString()).isEqualTo(statements);
        }
    }

    @Test
    void anyInputIsSplitOrRefused() {
        int refused = 0;
        for (int seed = 0; seed < 30_000; seed++) {
            String script = noise(new Random(seed), 25);
            Set<LexicalRule> syntax = List.of(POSTGRES, MARIADB, OTHERS).get(seed % 3);
            try {
                assertThat(texts(script, syntax)).allMatch(script::contains);
                assertThat(ParameterizedSql.parse(script, syntax, name -> true).substitute(mark -> "", code -> code))
                        .isEqualTo(script);
                assertThat(SchemaRenamer.apply(script, Map.of(), syntax)).isEqualTo(script);
            } catch (BadValueException e) {
                assertThat(e).hasMessageContaining("line");
                refused++;
            }
        }
        assertThat(refused).isBetween(1, 29_999);
    }

    /** Quadratic work on any of these would take hours. */
    @ParameterizedTest
    @ValueSource(strings = {"a;", "(", "$a ", "/ ", "\n/ x", "BEGIN ", "'' ", "/**/", "/*!1*/", "-- \n", "GO x", "\\N"})
    void longRunsOfOneThingTakeLinearTime(String piece) {
        for (Set<LexicalRule> syntax : List.of(POSTGRES, MARIADB, OTHERS)) {
            assertThat(ScriptSplitter.split("CREATE PROCEDURE " + piece.repeat(500_000), syntax))
                    .isNotEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /* x */ insert into t values (1)                                          | INSERT
            WITH update AS (DELETE FROM t RETURNING *) SELECT 1                       | SELECT
            WITH RECURSIVE a(n) AS (SELECT 1), delete AS (SELECT 2) UPDATE t SET n = 1 | UPDATE
            (SELECT 1) UNION (SELECT 2)                                               | SELECT
            REPLACE INTO t VALUES (1)                                                 | UPDATE
            CREATE TABLE t AS SELECT 1                                                | OTHER
            """)
    void aStatementCountsByItsVerb(String sql, SqlVerb sqlVerb) {
        assertThat(ScriptSplitter.split(sql, POSTGRES).get(0).verb()).isEqualTo(sqlVerb);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "create procedure p() select begin from ev",
                "create function f(begin int) returns int return begin + 1",
                "create view v as select 1 as event, 2 as begin"
            })
    void aColumnNamedBeginOpensNoBody(String sql) {
        assertThat(texts(sql + "; select 1", MARIADB)).containsExactly(sql, "select 1");
    }

    @Test
    void whatIsNotSqlIsNamedWithItsLine() {
        assertThat(texts("\\restrict abc\nSELECT 1;\n\\unrestrict abc", POSTGRES))
                .containsExactly("SELECT 1");
        assertThat(texts("/*M!999999\\- enable the sandbox mode */\n/*!40101 SET a = 1 */;", MARIADB))
                .containsExactly("/*!40101 SET a = 1 */");
        assertThatThrownBy(() -> texts("SELECT 1;\r\n\\connect other secret", POSTGRES))
                .hasMessageContainingAll("line 2", "\\connect")
                .hasMessageNotContaining("secret");
        assertThatThrownBy(() -> texts("SELECT 1;\n\nSELECT 'open;\n", POSTGRES))
                .hasMessageContainingAll("quote", "line 3");
        assertThatThrownBy(() -> texts("COPY t FROM stdin;\n1\t'\n\\.\n", POSTGRES))
                .hasMessageContaining("--inserts");
    }

    @Test
    void onlyMarksOutsideQuotesAndCastsAreBound() {
        assertThat(ParameterizedSql.parse(
                                "SELECT :a::text, ':b', x[1:n], :\"Net Amount\", @v := 1 -- :c", POSTGRES, name -> true)
                        .placeholders())
                .extracting(ParameterizedSql.NamedPlaceholder::name)
                .containsExactly("a", "Net Amount");
    }

    /** The input has the fields n and m. A count is shown as #, and any other mark as ?. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "SELECT a[:cardinality(a)], a[:hi], a[1 :n], a[lo :n] | SELECT a[:cardinality(a)], a[:hi], a[1 :n], a[lo :n]",
                "SELECT a[:n], a[:n : :m], a[1][:n + 1], ARRAY[:x], a[f(:x)] | SELECT a[?], a[? : ?], a[1][? + 1], ARRAY[?], a[f(?)]",
                "SELECT JSON_OBJECT('k':n, 'j': :n), :new.id | SELECT JSON_OBJECT('k':n, 'j': ?), :new.id",
                "SELECT a[CASE WHEN :n > 1 THEN :n ELSE :m END] | SELECT a[CASE WHEN ? > 1 THEN ? ELSE ? END]",
                "SELECT :n LIMIT :n, :m | SELECT ? LIMIT #, #",
                "SELECT 1 LIMIT 5, :m OFFSET :n ROWS FETCH NEXT :m ROWS ONLY | SELECT 1 LIMIT 5, # OFFSET # ROWS FETCH NEXT # ROWS ONLY",
                "SUM(a) OVER (ROWS BETWEEN :n PRECEDING AND :m FOLLOWING) | SUM(a) OVER (ROWS BETWEEN # PRECEDING AND # FOLLOWING)",
                "EXECUTE BLOCK AS DECLARE v INT; BEGIN f(:v, :n); END | EXECUTE BLOCK AS DECLARE v INT; BEGIN f(:v, ?); END",
                "DO $$ BEGIN x := f(:n, ':m', a[:n]); END $$ | DO <BEGIN x := f(?, ':m', a[:n]); END>",
                "DO $$ d = {1 :n} $$ LANGUAGE plpython3u | DO $$ d = {1 :n} $$ LANGUAGE plpython3u"
            })
    void aColonIsAMarkOnlyWhereItIsNotSqlsOwn(String sql, String expected) {
        assertThat(ParameterizedSql.parse(sql, POSTGRES, Set.of("n", "m")::contains)
                        .substitute(mark -> mark.isCount() ? "#" : "?", code -> "<" + code + ">"))
                .isEqualToIgnoringWhitespace(expected);
    }

    @Test
    void aTemplatesValueStaysInsideItsQuotes() {
        List<String> values = Collections.nCopies(9, "a'\\\"$$\n*/");
        String slots = "DO $$ BEGIN f('?'); END $$; f('?', E'?', \"?\", $$?$$) -- ?"
                .replace('?', SqlInterpolator.VALUE_MARKER);
        assertThat(SqlInterpolator.fill(slots, values.iterator(), POSTGRES))
                .isEqualTo(
                        "DO $v0$ BEGIN f('a''\\\"$$\n*/'); END $v0$; f('a''\\\"$$\n*/', E'a''\\\\\"$$\n*/', \"a'\\\"\"$$\n*/\", $v0$a'\\\"$$\n*/$v0$) -- a'\\\"$$   ");
        assertThat(SqlInterpolator.fill(
                        "f('" + SqlInterpolator.VALUE_MARKER + "')",
                        List.of("\\'").iterator(),
                        MARIADB))
                .isEqualTo("f('\\\\''')");
    }

    @Test
    void onlySchemasAreMapped() {
        assertThat(SchemaRenamer.apply(
                        "SELECT 'stage.q', stage.n, STAGE.f(1) FROM x stage, stage.q JOIN \"stage\".r ON stage.n = 1",
                        Map.of("stage", "test"),
                        POSTGRES))
                .isEqualTo("SELECT 'stage.q', stage.n, test.f(1) FROM x stage, test.q JOIN \"test\".r ON stage.n = 1");
    }
}
