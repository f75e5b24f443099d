package io.github.callpipe.e2e;

import static io.github.callpipe.e2e.PipelineTest.hop;
import static io.github.callpipe.e2e.PipelineTest.pipeline;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Filters, their branches, and the transforms that usually stand around them. */
class PipelineBranchesTest {
    /** Row 3 has no values, and row 4 has empty text. */
    private static final String ROWS = """
            CSVInput <filename>in.csv</filename><separator>,</separator><enclosure>"</enclosure><header>Y</header><fields>
            <field><name>n</name><type>Integer</type></field><field><name>the word</name><type>String</type></field><field><name>q</name><type>Number</type></field></fields>""";

    private static final String ONLY_N = "SelectValues <fields><field><name>n</name></field></fields>";

    @TempDir
    Path folder;

    private Database database;
    private Shell shell;

    private void start(Engine engine) {
        database = Shell.puts(engine).run("CREATE FUNCTION status(n int) RETURNS int RETURN n % 5");
        shell = new Shell(folder, Map.of("XDG_CONFIG_HOME", folder.toString()))
                .write("callpipe/connections.yaml", "main: '" + database.url() + "'")
                .write("in.csv", "n,w,q\n1,a,1\n2,A,2.5\n3,,\n4,\"\",0\n5,it's 5%\\,9\n");
    }

    private static String is(String left, String function, String type, String text) {
        return "<leftvalue>%s</leftvalue><function>%s</function><value><type>%s</type><text>%s</text></value>"
                .formatted(left, function.replace("<", "&lt;"), type, text);
    }

    private static String filter(String condition, String yes, String no) {
        return "FilterRows <send_true_to>%s</send_true_to><send_false_to>%s</send_false_to><compare><condition>%s</condition></compare>"
                .formatted(yes, no, condition);
    }

    private static String call(String routine, String result, String more) {
        return "DBProc <connection>main</connection><auto_commit>Y</auto_commit><procedure>" + routine
                + "</procedure><result><name>" + result
                + "</name><type>Integer</type></result><lookup><arg><name>n</name><direction>IN</direction></arg>"
                + more + "</lookup>";
    }

    private static String named(String name, String transform) {
        return "<transform><name>" + name + "</name><type>" + transform.replaceFirst(" ", "</type>") + "</transform>";
    }

    /** In one batch, a row at a time, and as the job that it is imported as. */
    private List<Shell.Result> ways(String text) {
        shell.write(
                "job.yaml",
                shell.write("p.hpl", text).run("import ~/p.hpl").exits(0).out());
        return Stream.of("p.hpl --batch 9", "job.yaml --batch 1")
                .map(way -> {
                    database.run("DELETE FROM t");
                    return shell.run("run ~/" + way + " --start-over");
                })
                .toList();
    }

    @ParameterizedTest
    @EnumSource(Engine.class)
    void aConditionMeansWhatItDoesInHopAlsoForNullsAndLetterCase(Engine engine) {
        start(engine);
        Map<String, String> kept = new LinkedHashMap<>();
        kept.put(is("the word", "=", "String", "a"), "1");
        kept.put(is("the word", "<>", "String", "a"), "2345");
        kept.put(is("the word", "IS NULL", "String", ""), "34");
        kept.put(is("the word", "IN LIST", "String", "A;b;it's 5%"), "2");
        kept.put(is("the word", "ENDS WITH", "String", "'s 5%\\"), "5");
        kept.put(is("q", "<", "Number", "2.5") + "<negated>Y</negated>", "235");
        kept.put(is("q", ">", "String", "1.0"), "25");
        kept.put("<leftvalue>n</leftvalue><function>&gt;</function><rightvalue>q</rightvalue>", "34");
        kept.put(
                Stream.of(
                                is("n", "=", "Integer", "1"),
                                is("n", ">=", "Integer", "3") + "<operator>OR</operator>",
                                is("q", "<=", "Number", "1") + "<operator>AND NOT</operator>")
                        .collect(joining(
                                "</condition><condition>", "<conditions><condition>", "</condition></conditions>")),
                "35");
        kept.forEach((condition, rows) -> assertThat(
                        ways(pipeline("", ROWS, filter(condition, "", ""), call("status", "s", ""), ONLY_N)))
                .as(condition)
                .allSatisfy(result ->
                        assertThat(result.exits(0).out().replace("\n", "")).isEqualTo("n" + rows)));
    }

    @ParameterizedTest
    @EnumSource(Engine.class)
    void eachBranchMakesItsOwnCallAndABadStatusAborts(Engine engine) {
        start(engine);
        String text = pipeline(
                named("t2 ", call("status", "rc", ""))
                        + named("ok?", filter(is("rc", ">", "Integer", "0"), "", "log"))
                        + named(
                                "log",
                                "WriteToLog <displayHeader>Y</displayHeader><logmessage>*** bad ${status} ***</logmessage><fields><field><name>rc</name></field></fields>")
                        + named("stop", "Abort <row_threshold>0</row_threshold><message>giving up</message>")
                        + hop("t1", "t2 ")
                        + hop("t2 ", "ok?")
                        + hop("ok?", "log")
                        + hop("log", "stop"),
                ROWS,
                filter(is("n", "<", "Integer", "3"), "t2", "t2 "),
                call("put", "", "<arg><name>rc</name><direction>OUT</direction><type>Integer</type></arg>"),
                "WriteToLog <logmessage>stored</logmessage><fields><field><name>rc</name></field></fields>");
        assertThat(ways(text)).allSatisfy(result -> {
            result.exits(1).says("row 2: stored: 4", "row 5 (line 6) failed: bad ${status}: rc = 0; giving up");
            assertThat(result.err()).doesNotContain("row 3: stored");
            result.prints("n,the word,q,rc,rc_1\n1,a,1,2,\n2,A,2.5,4,\n3,,,,3\n4,\"\",0,,4\n");
        });
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2");
    }

    @ParameterizedTest
    @EnumSource(Engine.class)
    void branchesMeetAgainOrAreLeftOutOfTheOutput(Engine engine) {
        start(engine);
        database.run(engine.pick(
                "CREATE PROCEDURE mark(n int) BEGIN ATOMIC INSERT INTO t VALUES (n); END",
                "CREATE PROCEDURE mark(n int) INSERT INTO t VALUES (n)"));
        String[] line = {
            ROWS,
            "StringOperations <fields><field><in_stream_name>the word</in_stream_name><out_stream_name>up</out_stream_name><lower_upper>upper</lower_upper><init_cap>no</init_cap></field></fields>",
            "IfNull <selectFields>Y</selectFields><fields><field><name>up</name><value>none</value></field><field><name>q</name><value>-1</value></field></fields>",
            filter(is("up", "=", "String", "A"), "side", "t4"),
            PipelineTest.file(
                    "out",
                    "<separator>,</separator><fields><field><name>up</name></field><field><name>q</name></field></fields>")
        };
        String side = named("side", call("mark", "", "")) + hop("t3", "side");
        String rest = "none,-1\nnone,0\nIT'S 5%\\,9\n";
        for (boolean meets : List.of(true, false)) {
            assertThat(ways(pipeline(side + (meets ? hop("side", "t4") : ""), line)))
                    .allSatisfy(result -> result.exits(0));
            assertThat(shell.read("out.txt")).isEqualTo((meets ? "A,1\nA,2.5\n" : "") + rest);
            assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2");
        }
    }

    private static String grid(String fields, String... items) {
        return "DataGrid <fields>" + fields + "</fields><data><line>"
                + Stream.of(items).map(item -> "<item>" + item + "</item>").collect(joining()) + "</line></data>";
    }

    private Shell.Result imported(String text, String flags) {
        return shell.write("p.hpl", text).run("import ~/p.hpl" + flags);
    }

    @Test
    void aFieldKeepsItsFormatAndSymbolsThroughIfNullAndAChangeOfType() {
        start(Engine.POSTGRESQL);
        String german = "<decimal>,</decimal><group>.</group>";
        String text = pipeline(
                "",
                grid(
                        "<field><name>a</name><type>Number</type>" + german
                                + "</field><field><name>b</name><type>String</type>" + german
                                + "</field><field><name>c</name><type>String</type><format>yyyy-dd-MM</format></field>",
                        "",
                        "2.000",
                        "2024-03-04"),
                "IfNull <selectFields>Y</selectFields><fields><field><name>a</name><value>1.000</value></field></fields>",
                "SelectValues <fields><meta><name>b</name><type>Number</type></meta><meta><name>c</name><type>Date</type></meta></fields>");
        assertThat(ways(text)).allSatisfy(result -> result.exits(0).prints("a,b,c\n1000,2000,2024-04-03\n"));
    }

    @Test
    void whatWouldMeanSomethingElseIsRefusedOrNoted() {
        start(Engine.POSTGRESQL);
        String query =
                "TableInput <connection>main</connection><variables_active>Y</variables_active><sql>SELECT '${W}' AS s</sql>";
        imported(
                        pipeline(
                                        "",
                                        ROWS,
                                        "Constant <fields><field><name>k</name><type>Integer</type></field></fields>",
                                        call("put", "", ""))
                                .replaceFirst("<enabled>Y", "<enabled>N"),
                        "")
                .exits(2)
                .says("only a disabled hop into it");
        imported(pipeline("", query, filter(is("s", ">", "String", "9"), "", "")), "")
                .exits(2)
                .says("as a text or as a number");
        String filtered = pipeline("", query, filter(is("s", "=", "String", "${W}"), "", ""));
        imported(filtered, " --var \"W=it's\"")
                .exits(0)
                .says("takes it for String", "present value of W", "has a quote");
        imported(filtered, " --var W=a --var HOP_EMPTY_STRING_DIFFERS_FROM_NULL=Y")
                .exits(2)
                .says("not supported under HOP_EMPTY");
    }

    @Test
    void aBracketAndAnAccentAreWrittenAsEachDatabaseNeeds() {
        start(Engine.POSTGRESQL);
        String text = pipeline(
                "",
                grid("<field><name>s</name><type>String</type></field>", "a [Ł] b"),
                filter(is("s", "CONTAINS", "String", "[Ł]"), "", ""));
        assertThat(ways(text)).allSatisfy(result -> result.exits(0).prints("s\na [Ł] b\n"));
        assertThat(shell.read("job.yaml")
                        .replaceAll("\\s+", " ")
                        .replaceAll("<#if [^>]*SQL Server[^>]*>(.*?)</#if>", "$1"))
                .containsPattern("LIKE N'+%!\\[Ł]%'");
    }
}
