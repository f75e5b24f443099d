package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pipelines of Hop and Kettle, and the job keys that they need. */
class PipelineTest {
    private static final String GRID = """
            DataGrid <fields><field><name>n</name><type>Integer</type><length>-1</length></field></fields>
            <data><line><item>1</item></line><line><item>100</item></line><line><item>3</item></line></data>""";
    private static final String PUT = """
            DBProc <connection>main</connection><procedure>put</procedure><auto_commit>Y</auto_commit>
            <lookup><arg><name>n</name><direction>IN</direction><type>String</type></arg><arg><name>double</name><direction>out</direction><type>String</type></arg></lookup>
            <result><name/><type>Number</type></result>""";

    @TempDir
    Path folder;

    private Database database;
    private Shell shell;

    @BeforeEach
    void start() {
        database = Shell.puts(Engine.POSTGRESQL);
        shell = new Shell(folder, Map.of("PORT", Integer.toString(database.port()), "CALLPIPE_PASSWORD", "any"))
                .write("project-config.json", "{}")
                .write("metadata/rdbms/main.json", """
                {"name": "main", "rdbms": {"POSTGRESQL": {"hostname": "127.0.0.1", "port": "${PORT}", "databaseName": "%s", "username": "postgres",
                "accessType": 0, "password": "hunter2", "attributes": {"SQL_CONNECT": "SET app.who = 'hop'", "EXTRA_OPTION_POSTGRESQL.sslmode": "disable"}}}}""".formatted(database.name()));
    }

    /** Each transform is its type, a space, and its settings. They are named t0, t1, … and hop in that order. */
    static String pipeline(String more, String... transforms) {
        return IntStream.range(0, transforms.length)
                .mapToObj(i ->
                        "<transform><name>t%d</name><copies>1</copies><distribute>Y</distribute><partitioning><method>none</method></partitioning><GUI><xloc>80</xloc></GUI><type>%s</transform>"
                                        .formatted(i, transforms[i].replaceFirst(" ", "</type>"))
                                + (i == 0 ? "" : hop("t" + (i - 1), "t" + i)))
                .collect(joining("\n", "<pipeline>", more + "</pipeline>"));
    }

    static String hop(String from, String to) {
        return "<order><hop><from>" + from + "</from><to>" + to + "</to><enabled>Y</enabled></hop></order>";
    }

    static String file(String name, String more) {
        return "TextFileOutput <enclosure>\"</enclosure><file><name>${PROJECT_HOME}/" + name
                + "</name><extension>txt</extension></file>" + more;
    }

    /** Runs the pipeline, then the job that it is imported as, each on an empty table. */
    private void both(String file, String flags, Consumer<Shell.Result> check) {
        shell.run("check ~/" + file + flags).exits(0);
        check.accept(shell.run("run ~/" + file + flags));
        String job = shell.run("import ~/" + file).exits(0).out();
        assertThat(job).doesNotContain("hunter2");
        database.run("TRUNCATE t");
        check.accept(shell.write("elsewhere/job.yaml", job).run("run ~/elsewhere/job.yaml" + flags));
    }

    @Test
    void fromATypedFileThroughACallToAFormattedFile() {
        database.run(
                "CREATE FUNCTION later(amount numeric, day date, days int DEFAULT 1) RETURNS date RETURN day + days");
        shell.write("etl/in.csv", "Tag;Betrag;Name;Tage\n01/02/2024;1.234,565; a;9\n;0,5;\"b;\";9\n")
                .write(
                        "etl/p.hpl",
                        pipeline(
                                "<info><parameters><parameter><name>F</name><default_value>unknown</default_value></parameter></parameters></info>",
                                """
                CSVInput <filename>in.csv</filename><separator>;</separator><enclosure>"</enclosure><header>Y</header><buffer_size>50000</buffer_size><format>mixed</format><lazy_conversion>Y</lazy_conversion>
                <fields><field><name>day</name><type>Date</type><format>dd/MM/yyyy</format></field>
                <field><name>amount</name><type>Number</type><decimal>,</decimal><group>.</group><currency>€</currency></field>
                <field><name>who</name><type>String</type><trim_type>both</trim_type></field><field><name>days</name><type>Integer</type></field></fields>""",
                                "Constant <fields><field><name>tag</name><type>String</type><nullif>${x}&lt;#if</nullif></field></fields>",
                                """
                DBProc <connection>main</connection><procedure>%%F%%</procedure><result><name>due</name><type>Date</type></result>
                <lookup><arg><name>amount</name><direction>IN</direction></arg><arg><name>DAY</name><direction>IN</direction></arg></lookup>""",
                                """
                SelectValues <fields><field><name>who</name><rename>name</rename></field><select_unspecified>Y</select_unspecified><remove><name>days</name></remove>
                <meta><name>due</name><rename>until</rename><type>String</type><conversion_mask>yyyyMMdd</conversion_mask></meta></fields>""",
                                file("new/out", """
                        <separator>$[09]</separator><header>Y</header><format>DOS</format><create_parent_folder>Y</create_parent_folder><fields>
                        <field><name>name</name><length>2</length></field><field><name>amount</name><format> #,##0.00</format></field><field><name>day</name><nullif>-</nullif></field>
                        <field><name>until</name></field><field><name>tag</name></field></fields>""")));
        both("etl/p.hpl", " --var F=later", result -> {
            result.exits(0);
            assertThat(shell.read("new/out.txt"))
                    .isEqualTo(
                            "name\tamount\tday\tuntil\ttag\r\na \t 1.234,56\t01/02/2024\t20240202\t${x}<#if\r\nb;\t 0,50\t-\t\t${x}<#if\r\n");
            shell.write("new/out.txt", "");
        });
    }

    @Test
    void anErrorHopIntoAFileIsTheRejects() {
        shell.write(
                "p.hpl",
                pipeline(
                        hop("t1", "bad") + "<transform><name>bad</name><type>"
                                + file("bad", "").replaceFirst(" ", "</type>") + "</transform>" + """
                <transform_error_handling><error><source_transform>t1</source_transform><target_transform>bad</target_transform><is_enabled>Y</is_enabled></error></transform_error_handling>""",
                        GRID,
                        PUT,
                        file(
                                "good",
                                "<separator>,</separator><header>N</header><enclosure_forced>Y</enclosure_forced>")));
        both("p.hpl", "", result -> {
            result.exits(3);
            assertThat(shell.read("good.txt")).isEqualTo("\"1\",\"2\"\n\"3\",\"6\"\n");
            assertThat(shell.read("bad.txt")).contains("100,2,45000,no hundreds");
        });
    }

    @Test
    void withoutAutoCommitAFailedRunCommitsNothing() {
        shell.write("p.hpl", pipeline("", GRID, PUT.replace("<auto_commit>Y</auto_commit>", "")));
        both("p.hpl", "", result -> {
            result.exits(1).says("row 2").prints("n,double\n");
            assertThat(database.rows("SELECT n FROM t")).isEmpty();
        });
    }

    @Test
    void generatedRowsAreCalledInBatchesAndStored() {
        database.run("CREATE TABLE \"the log\" (v text); INSERT INTO \"the log\" VALUES ('old')");
        shell.write(
                "p.hpl",
                pipeline(
                        "",
                        "RowGenerator <limit>500</limit><never_ending>N</never_ending><interval_in_ms>5000</interval_in_ms><fields><field><name>n</name><type>Integer</type><nullif>7</nullif></field></fields>",
                        PUT,
                        """
                TableOutput <connection>main</connection><table>the log</table><commit>1000</commit><truncate>Y</truncate><use_batch>Y</use_batch>
                <specify_fields>Y</specify_fields><fields><field><column_name>v</column_name><stream_name>double</stream_name></field></fields>""",
                        "Dummy "));
        both("p.hpl", "", result -> {
            // The calls go in batches, and not one row at a time.
            assertThat(result.exits(0).err()).containsPattern(" \\d\\d round trips");
            assertThat(database.rows("SELECT v, count(*) FROM \"the log\" GROUP BY v"))
                    .containsExactly("14|500");
        });
    }

    @Test
    void kettleHasItsConnectionsInline() {
        Database maria = Database.fresh(
                Engine.MARIADB,
                "CREATE TABLE t (n int)",
                "CREATE PROCEDURE noisy(INOUT n int) BEGIN SELECT 1 UNION SELECT 2; SET n = n + 1; END");
        String user = "u" + maria.name();
        maria.run(
                "CREATE USER " + user + "@localhost IDENTIFIED BY 'password'",
                "GRANT ALL ON *.* TO " + user + "@localhost");
        String kettle = pipeline(
                """
                <connection><name>main</name><server>127.0.0.1</server><type>MARIADB</type><access>Native</access><database>%s</database><port>%s</port>
                <username>%s</username><password>Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde</password></connection>""".formatted(maria.name(), maria.port(), user),
                "TableInput <connection>main</connection><sql>SELECT 1 AS n, 'INSERT INTO t VALUES (1); UPDATE t SET n = 2' AS s;</sql><limit>0</limit>",
                "ExecSQLRow <connection>main</connection><sql_field>s</sql_field><insert_field>i</insert_field><update_field>u</update_field><commit>1</commit><sendOneStatement>N</sendOneStatement>",
                "DBProc <connection>main</connection><procedure>noisy</procedure><lookup><arg><name>n</name><direction>INOUT</direction></arg></lookup>",
                "SelectValues <fields><remove><name>s</name></remove></fields>");
        shell.write("p.ktr", kettle.replace("pipeline>", "transformation>").replace("transform>", "step>"));
        shell.run("run ~/p.ktr").exits(0).prints("n,u,i\n2,1,1\n");
        new Shell(folder, Map.of())
                .write("replaced.ktr", shell.read("p.ktr").replace("Encrypted 2be", "${UNSET}"))
                .run("run ~/replaced.ktr --db " + maria.url())
                .exits(0);
        assertThat(shell.run("import ~/p.ktr")
                        .exits(0)
                        .says("$CALLPIPE_PASSWORD")
                        .out())
                .contains("password: ${env.CALLPIPE_PASSWORD}")
                .doesNotContain("Encrypted");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            <type>DBProc                 | <type>ScriptValueMod                                  | 't1' (ScriptValueMod)
            <auto_commit>                | <invented>Y</invented><auto_commit>                   | option invented
            <copies>1                    | <copies>4                                             | several copies
            <method>none                 | <method>ModPartitioner                                | partitioning/method
            <extension>                  | <splitevery>10</splitevery><extension>                | file/splitevery
            <type>Integer                | <type>Avro Record                                     | Avro Record
            <procedure>put               | <procedure>#{vault:x}                                 | resolver
            <from>t1</from>              | <from>t0</from>                                       | t0 has several hops
            <to>t2</to>                  | <to>t0</to>                                           | straight line
            <pipeline>                   | <!DOCTYPE p [<!ENTITY e SYSTEM "secret">]><pipeline>  | DOCTYPE
            <connection>main             | <connection>other                                     | other' names no database
            """)
    void whatIsNotSupportedIsRefusedByName(String old, String changed, String name) {
        shell.write(
                "p.hpl",
                pipeline("", GRID, PUT, file("out", "<separator>,</separator>")).replace(old, changed));
        shell.run("run ~/p.hpl").exits(2).says(name);
        assertThat(folder.resolve("out.txt")).doesNotExist();
        assertThat(database.rows("SELECT n FROM t")).isEmpty();
    }

    @Test
    void aRefusalListsAllThatIsUnsupported() {
        shell.write(
                        "p.hpl",
                        pipeline(
                                hop("t0", "t2"),
                                GRID.replace("Integer", "Avro Record"),
                                PUT.replace("direction>out", "direction>sideways") + "<invented>Y</invented>",
                                "SortRows ",
                                "FilterRows <compare><condition><leftvalue>n</leftvalue><function>REGEXP</function></condition></compare>",
                                file(
                                        "out",
                                        "<separator>::</separator><format>CR</format><compression>Zip</compression>")))
                .run("import ~/p.hpl")
                .exits(2)
                .says("t0 has several hops", "Avro Record", "sideways", "invented", "SortRows", "REGEXP")
                .says("separator", "line format CR", "compression Zip");
    }

    @Test
    void typesChooseAmongOverloadsAndBuiltInFunctionsAreCalled() {
        List<String> types =
                List.of("int", "bigint", "numeric", "float8", "text", "timestamp", "date", "boolean", "uuid");
        types.forEach(type -> database.run("CREATE FUNCTION kind(v " + type + ") RETURNS text RETURN '" + type + "'"));
        Map<String, String> values = new TreeMap<>(Map.of(
                "BigNumber", "1", "Boolean", "Y", "Date", "2024-01-02", "Integer", "1", "Number", "1", "String", "1"));
        values.put("UUID", "123e4567-e89b-12d3-a456-426614174000");
        String call =
                "DBProc <connection>main</connection><procedure>%s</procedure><result><name>r</name><type>String</type></result>"
                        + "<lookup><arg><name>%s</name><direction>IN</direction></arg></lookup>";
        List<String> transforms = new ArrayList<>();
        values.forEach((type, value) -> transforms.addAll(List.of(
                "Constant <fields><field><name>%1$s</name><type>%1$s</type><nullif>%2$s</nullif></field></fields>"
                        .formatted(type, value),
                call.formatted("kind", type),
                "SelectValues <fields><remove><name>" + type + "</name></remove></fields>")));
        transforms.addAll(List.of(call.formatted("coalesce", "r"), call.formatted("length", "r")));
        shell.write("p.hpl", pipeline("", transforms.toArray(String[]::new)));
        both(
                "p.hpl",
                "",
                result -> assertThat(result.exits(0).out())
                        .endsWith("\nnumeric,boolean,timestamp,bigint,float8,text,uuid,numeric,7\n"));
        shell.write("p.hpl", shell.read("p.hpl").replace("coalesce", "coalesse"))
                .run("run ~/p.hpl")
                .exits(2)
                .says("There is no routine coalesse");
    }

    @Test
    void theResultTypeRowListsItsColumns() {
        database.run(
                "CREATE FUNCTION parts(n bigint) RETURNS TABLE (\"ID\" int, part numeric, more text) AS 'SELECT i, i / 8.0::numeric(2,1), ''x'' FROM generate_series(1, n::int % 100 / 2 * 2) i' LANGUAGE sql");
        shell.write("p.hpl", pipeline("", GRID, """
                DBProc <connection>main</connection><procedure>parts</procedure><result><name>unused</name><type>row</type></result>
                <lookup><arg><name>n</name><direction>IN</direction></arg></lookup>
                <result_fields><field><name>id</name><type>Whatever</type></field><field><name/></field><field><name>absent</name><type>Integer</type></field></result_fields>"""));
        both("p.hpl", " --format jsonl", result -> result.exits(0).prints("""
                {"n":3,"id":"1","absent":null}
                {"n":3,"id":"2","absent":null}
                """));
    }

    @Test
    void filesWithoutEnclosuresInOtherEncodingsAndWithDatesInTheirNames() throws IOException {
        shell.write("in.csv", "size\n\"5\" groß\n").write("p.hpl", pipeline("", """
                CSVInput <filename>in.csv</filename><separator>;</separator><enclosure/><header>Y</header>
                <fields><field><name> size </name><type>String</type></field></fields>""", """
                TextFileOutput <separator>;</separator><enclosure/><header>Y</header><encoding>windows-1252</encoding>
                <file><name>out/f</name><extension>txt</extension><append>Y</append><SpecifyFormat>Y</SpecifyFormat><date_time_format>'_in_'G</date_time_format></file>
                <create_parent_folder>Y</create_parent_folder>"""));
        both("p.hpl", "", result -> result.exits(0));
        Path out = folder.resolve("out/f_in_AD.txt");
        assertThat(Files.readString(out, Charset.forName("windows-1252"))).isEqualTo("size\n\"5\" groß\n\"5\" groß\n");
        shell.write("in.csv", "size\n😀\n").run("run ~/p.hpl").exits(1).says("windows-1252 cannot hold");
        shell.write("in.csv", "size\na,b\n")
                .run("run ~/p.hpl --out-delimiter , --out ~/other.csv")
                .exits(1)
                .says("needs quotes");
        shell.write(
                        "p.hpl",
                        shell.read("p.hpl")
                                .replace(
                                        "<SpecifyFormat>Y</SpecifyFormat>",
                                        "<add_date>Y</add_date><add_time>Y</add_time>"))
                .run("run ~/p.hpl")
                .exits(0);
        assertThat(folder.resolve("out")).isDirectoryContaining("regex:.*/f_20\\d{6}_\\d{6}\\.txt");
    }

    @Test
    void variablesComeFromEnvironmentsAndKettlesProperties() {
        String variables = "GetVariable <fields>"
                + Stream.of("A", "B", "C", "DB_PWD")
                        .map(name -> "<field><name>%1$s</name><variable>${%1$s}</variable></field>".formatted(name))
                        .collect(joining())
                + "</fields>";
        String text = pipeline(
                "<info><parameters><parameter><name>C</name><default_value>default</default_value></parameter></parameters></info>"
                        + "<connection><name>unused</name><type>NONE</type><access>JNDI</access><password>AES x</password></connection>",
                variables);
        Shell own = new Shell(folder, Map.of("HOME", folder.toString()))
                .write("p.hpl", text)
                .write("p.ktr", text.replace("pipeline>", "transformation>").replace("transform>", "step>"))
                .write(".kettle/kettle.properties", "A = k\\u00e4\nB=${A}!\nC=no\nDB_PWD=hunter2\n")
                .write("hop-config.json", """
                        {"variables": [{"name": "A", "value": "global"}, {"name": "B", "value": "global"}], "projectsConfig":
                        {"lifecycleEnvironments": [{"name": "dev", "configurationFiles": ["${PROJECT_HOME}/dev.json"]}]}}""")
                .write("dev.json", """
                        {"variables": [{"name": "B", "value": "dev"}, {"name": "C", "value": "dev"}]}""");
        own.run("run ~/p.ktr").exits(0).prints("A,B,C,DB_PWD\nkä,kä!,default,hunter2\n");
        assertThat(own.run("import ~/p.ktr").exits(0).out()).doesNotContain("hunter2", "unused");
        for (String environment : List.of("dev", "~/dev.json")) {
            own.run("run ~/p.hpl --var DB_PWD= --environment " + environment)
                    .exits(0)
                    .prints("A,B,C,DB_PWD\nglobal,dev,dev,\n");
        }
        own.run("run ~/p.hpl").exits(2).says("DB_PWD");
        own.run("run ~/p.hpl --environment prod").exits(2).says("no environment of that name");
    }

    @Test
    void textIsNeverCutToItsWidth() {
        Shell.on(folder, database.url())
                .write("job.yaml", """
        rows: [{a: "😀"}, {a: abc}, {a: null}]
        rejects: bad.csv
        format: jsonl
        steps: [{fields: {convert: [{name: a, width: 2}]}}]
        """)
                .run("run ~/job.yaml")
                .exits(3)
                .prints("{\"a\":\"😀 \"}\n{\"a\":null}\n");
        assertThat(shell.read("bad.csv")).contains("field a: 'abc' is longer than 2 characters");
    }

    @Test
    void aValueThatAFieldsStepRefusesFailsItsRow() {
        Shell.on(folder, database.url())
                .write("job.yaml", """
                rows: [{a: "1", b: x}, {a: one, b: y}, {a: "70001", b: z}, {a: "4", b: null}]
                rejects: bad.csv
                format: jsonl
                steps:
                  - fields: {rename: {a: b, b: a}, add: {c: 1.50}, convert: [{name: b, type: integer}]}
                  - call: put
                    map: {n: b}
                    as: {twice: d}
                  - fields: {keep: [d, {a: e}, c], convert: [{name: d, type: smallint}]}
                """)
                .run("run ~/job.yaml")
                .exits(3)
                .prints("{\"d\":2,\"e\":\"x\",\"c\":1.50}\n{\"d\":8,\"e\":null,\"c\":1.50}\n");
        assertThat(shell.read("bad.csv")).contains("field b", "field d");
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "4");
    }
}
