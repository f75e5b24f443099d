package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Server;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Values in both directions, under each setting that changes how MariaDB reads or prints them. It has no settings for a role. */
class MariaSettingsTest {
    private static final String COLUMNS =
            "d date, ts datetime(3), r float, f double, b blob, m decimal(9,2), s text, e varchar(3), c char(5)";
    private static final String NAMES = COLUMNS.replaceAll(" \\w+(\\(.*?\\))?(?=,|$)", "");
    private static final String ROW =
            "{'d':'2024-02-01','ts':'2024-02-01T03:04:05.678','r':51.50735,'f':0.30000000000000004,'b':'\\\\x005cff','m':1234.56,'s':'a\\\\b \\'é€😀','e':'','c':'abcde'}\n"
                    .replace('\'', '"');

    /** Of its own, since the settings are the whole server's. */
    @AutoClose
    private static Server server;

    private static Database shared;

    @BeforeAll
    static void makeRoutines() {
        server = new Server(Engine.MARIADB);
        shared = server.fresh()
                .run(
                        "CREATE TABLE t (" + COLUMNS + ")",
                        "CREATE PROCEDURE outs(" + COLUMNS.replaceAll("(^|, )", "$1INOUT ") + ") CALL meddle()",
                        "CREATE PROCEDURE listed(" + COLUMNS + ") BEGIN CALL meddle(); SELECT " + NAMES
                                + " LIMIT 1; END");
    }

    @TempDir
    Path folder;

    static Stream<Arguments> settings() {
        return Stream.concat(
                        Stream.of(
                                        "",
                                        "ANSI",
                                        "ORACLE",
                                        "NO_BACKSLASH_ESCAPES",
                                        "EMPTY_STRING_IS_NULL",
                                        "PAD_CHAR_TO_FULL_LENGTH",
                                        "TRADITIONAL,TIME_ROUND_FRACTIONAL,HIGH_NOT_PRECEDENCE,ONLY_FULL_GROUP_BY")
                                .map(mode -> "sql_mode = '" + mode + "'"),
                        Stream.of(
                                "character_set_results = latin1",
                                "character_set_connection = latin1",
                                "character_set_client = latin1",
                                "character_set_server = latin1",
                                "lc_time_names = 'de_DE'",
                                "time_zone = '+05:45'",
                                "div_precision_increment = 0",
                                "sql_select_limit = 1"))
                .flatMap(setting -> Stream.of(Arguments.of(setting, true), Arguments.of(setting, false)));
    }

    @ParameterizedTest
    @MethodSource("settings")
    void everyValueComesBackAsItWent(String setting, boolean global) {
        String name = setting.replaceFirst(" .*", "");
        // The driver cannot connect to a server that has this mode for all.
        boolean inUrl = global && setting.contains("EMPTY");
        String old = shared.value("SELECT @@global." + name);
        shared.run(
                "DELETE FROM t",
                "CREATE OR REPLACE PROCEDURE meddle() " + (global ? "DO 0" : "SET SESSION " + setting),
                global && !inUrl ? "SET GLOBAL " + setting : "DO 0");
        try {
            Shell shell = Shell.on(
                            folder, shared.url() + (inUrl ? "&sessionVariables=sql_mode=EMPTY_STRING_IS_NULL" : ""))
                    .write("in.jsonl", ROW.repeat(3));
            // Of the three rows, two go in a batch and one alone.
            String line = " --in ~/in.jsonl --format jsonl --batch 2";
            if (!global && name.equals("character_set_results")) {
                shell.run("call outs" + line).exits(1).says(name);
                assertThat(shell.run("call listed --nest rows" + line)
                                .exits(1)
                                .says(name)
                                .out())
                        .isEmpty();
                return;
            }
            shell.run("call outs" + line).exits(0).prints(ROW.repeat(3));
            shell.run("call listed --nest rows" + line)
                    .exits(0)
                    .prints(ROW.replace("}\n", ",\"rows\":[" + ROW.strip() + "]}\n")
                            .repeat(3));
            shell.run("script --sql 'INSERT INTO t (s, e) VALUES (:s, :e)'" + line)
                    .exits(0);
        } finally {
            shared.run("SET GLOBAL " + name + " = " + (old.matches("\\d+") ? old : "'" + old + "'"));
        }
        assertThat(shared.rows("SELECT s, e FROM t")).hasSize(3).containsOnly("a\\b \"é€😀|");
    }
}
