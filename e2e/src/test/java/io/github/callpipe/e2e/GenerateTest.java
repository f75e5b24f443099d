package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.InputFormat;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.github.callpipe.internal.sql.SqlResources;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import java.io.ByteArrayOutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Generates code, compiles it, and calls the database through it. */
class GenerateTest {
    private static final String GENERATE = "generate 'shop.*' --package com.example.db --out ~/src";

    @TempDir
    Path folder;

    private Database database;
    private Shell shell;

    @BeforeEach
    void start() {
        database = Database.fresh(Engine.POSTGRESQL, SqlResources.load(GenerateTest.class, "awkward.sql"));
        shell = Shell.on(folder, database.url());
    }

    /** Runs statements that have a client, db, and add to a list, seen. */
    private Object run(String url, String statements) throws Exception {
        shell.write("src/User.java", """
                import com.example.db.*;
                import io.github.callpipe.*;
                import java.math.*;
                import java.time.*;
                import java.util.*;
                public class User {
                    private User() {}
                    public static List<String> run(javax.sql.DataSource source) {
                        DbClient db = new DbClient(Callpipe.on(source));
                        List<Object> seen = new ArrayList<>();
                """ + statements + "return seen.stream().map(String::valueOf).toList(); } }");
        List<String> arguments = new ArrayList<>(List.of(
                "-Xlint:all,-classfile,-path",
                "-Xdoclint:all,-missing",
                "-Werror",
                "-proc:none",
                "-encoding",
                "UTF-8",
                "-cp",
                System.getProperty("java.class.path"),
                "-d",
                folder + "/classes"));
        try (Stream<Path> files = Files.walk(folder.resolve("src"))) {
            files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
        }
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int exit = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments.toArray(String[]::new));
        assertThat(exit).as(errors.toString(StandardCharsets.UTF_8)).isZero();
        try (URLClassLoader loader = new URLClassLoader(
                new URL[] {folder.resolve("classes").toUri().toURL()},
                getClass().getClassLoader())) {
            return loader.loadClass("User").getMethod("run", DataSource.class).invoke(null, new Sql(url).dataSource());
        }
    }

    @Test
    void theClientCallsTheDatabase() throws Exception {
        shell.run(GENERATE).exits(0);
        assertThat(run(database.jdbcUrl(), """
                DbShopCart cart = new DbShopCart(7L, Arrays.asList(new DbShopLine("a\\"b", new BigDecimal("1.50"), List.of(1, 2)), null), "{\\"k\\": 1}");
                seen.add(db.shopEchoCart(new DbShopEchoCartInput(cart)));
                seen.add(db.shopEchoCart(new DbShopEchoCartInput(null)));
                seen.add(db.shopLines(List.of(new DbShopLinesInput(new DbShopCart(1L, List.of(), null)), new DbShopLinesInput(cart))));
                seen.add(db.shopAddByIntegerInteger(new DbShopAddByIntegerIntegerInput(1, 2)).result());
                seen.add(db.shopAddByDateInteger(new DbShopAddByDateIntegerInput(LocalDate.of(2024, 2, 28), 1)).result());
                seen.add(db.shopClass(new DbShopClassInput(1, 2, 3, "x")));
                seen.add(db.shopDays(new DbShopDaysInput(2)));
                seen.add(db.shopNumbers(new DbShopNumbersInput()));
                seen.add(db.shopOpenRows(new DbShopOpenRowsInput()));
                seen.add(db.shopOdd(new DbShopOddInput(1)).result() + " " + db.shopOdd2(new DbShopOddInput2(1)).result());
                db.shopPut(java.util.stream.IntStream.range(0, 2000).mapToObj(DbShopPutInput::new).toList());
                try {
                    db.shopPut(List.of(new DbShopPutInput(-1), new DbShopPutInput(0)));
                } catch (CallpipeException e) {
                    seen.add(e.row() + " " + e.sqlState());
                }
                """))
                .isEqualTo(List.of(
                        "DbShopCart[id=7, lines=[DbShopLine[sku=a\"b, unitPrice=1.50, sizes=[1, 2]], null], extra={\"k\": 1}]",
                        "null",
                        "[[], [DbShopLine[sku=a\"b, unitPrice=1.50, sizes=[1, 2]], DbShopLine[sku=null, unitPrice=null, sizes=null]]]",
                        "3",
                        "2024-02-29",
                        "DbShopClassReturn[hashCode_=13, _2nd=x!, result=3]",
                        "[DbShopDaysReturn[n=1, theDay=2024-01-02], DbShopDaysReturn[n=2, theDay=2024-01-03]]",
                        "[DbShopNumbersReturn[result=4], DbShopNumbersReturn[result=5]]",
                        "DbShopOpenRowsReturn[rows=[{a=1}]]",
                        "3 2",
                        "2 23505"));
        assertThat(database.value("SELECT count(*), min(n), count(DISTINCT at) < 20 FROM shop.t"))
                .isEqualTo("2000|0|t");
    }

    @Test
    void mariaDbGivesRowsWithOutValues() throws Exception {
        Database maria = Database.fresh(
                Engine.MARIADB,
                "CREATE PROCEDURE two(n BIGINT UNSIGNED, OUT the_total INT) BEGIN SELECT n AS i; SET the_total = 9; END");
        shell.run("generate two --keep-names --package com.example.db --out ~/src --db " + maria.url())
                .exits(0);
        assertThat(run(
                        maria.jdbcUrl(),
                        "var two = db.%1$s_two(new Db%1$s_twoInput(BigInteger.TEN)); seen.add(two.rows()); seen.add(two.the_total());"
                                .formatted(maria.name())))
                .isEqualTo(List.of("[{i=10}]", "9"));
    }

    @Test
    void generatingAgainTouchesOnlyItsOwnFiles() {
        String home = "src/com/example/db/";
        shell.run(GENERATE + " --check").exits(1);
        assertThat(folder.resolve("src")).doesNotExist();
        shell.run(GENERATE).exits(0);
        shell.run("generate shop.put --prefix Other --package com.example.db --out ~/src")
                .exits(0);
        shell.write(home + "DbMine.java", shell.read(home + "DbShopDaysInput.java"));
        shell.write(home + "DbClient.java", shell.read(home + "DbClient.java").replace("\n", "\r\n"));
        shell.run(GENERATE + " --check").exits(0).prints("");
        database.run("DROP FUNCTION shop.days");
        assertThat(shell.run(GENERATE + " --check").exits(1).out())
                .contains("removed " + folder.resolve(home + "DbShopDaysInput.java"));
        shell.run(GENERATE).exits(0);
        assertThat(folder.resolve(home).toFile().list())
                .contains("DbMine.java", "OtherClient.java")
                .doesNotContain("DbShopDaysInput.java");
        shell.write(home + "DbClient.java", "class DbClient {}")
                .run(GENERATE)
                .exits(2)
                .says("would be overwritten");
        assertThat(shell.read(home + "DbClient.java")).isEqualTo("class DbClient {}");
    }

    @Test
    void describeHasSchemasThatRealRowsFit() {
        Map<?, ?> described = (Map<?, ?>) ((List<?>) JsonText.parse(
                        shell.run("describe shop.echo_cart --json").exits(0).out()))
                .get(0);
        String row = "{\"the_cart\": {\"id\": 1, \"lines\": [{\"sku\": \"a\", \"unit_price\": 1.5, \"sizes\": null}]}}";
        assertThat(faults(described.get("input_schema"), row)).isEmpty();
        assertThat(faults(described.get("input_schema"), row.replace("1.5", "true")))
                .isNotEmpty();
        assertThat(faults(described.get("input_schema"), "{}")).isNotEmpty();
        String output = shell.run("call shop.echo_cart --in - --in-format jsonl --format jsonl", row)
                .exits(0)
                .out();
        assertThat(faults(described.get("output_schema"), output)).isEmpty();
        assertThat(faults(described.get("output_schema"), "{\"lines\": 1}")).isNotEmpty();
    }

    static List<?> faults(Object schema, String json) {
        return SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                .getSchema(JsonText.of(schema))
                .validate(json, InputFormat.JSON);
    }
}
