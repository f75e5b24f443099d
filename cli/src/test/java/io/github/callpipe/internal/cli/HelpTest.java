package io.github.callpipe.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.internal.jobfile.settings.JobKey;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class HelpTest {
    private static String printed(String... words) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        assertThat(Main.run(
                        List.of(words), InputStream.nullInputStream(), out, OutputStream.nullOutputStream(), Map.of()))
                .isZero();
        return out.toString(StandardCharsets.UTF_8);
    }

    @Test
    void theOverviewAndTheVersionGoToStandardOutput() {
        assertThat(printed("--help")).contains("callpipe call shop.quote");
        assertThat(printed("--version")).startsWith("callpipe ");
    }

    @ParameterizedTest
    @EnumSource
    void aCommandsHelpListsEachOfItsFlagsOnce(Subcommand action) {
        String help = printed(action.commandName(), "--help");
        assertThat(Stream.of(JobKey.values()).filter(action::acceptsFlag))
                .allSatisfy(key -> assertThat(help.lines()
                                .filter(line ->
                                        line.matches(" {2,6}" + key.flag() + "( .*)?") && !line.endsWith("bad.csv")))
                        .as(key.flag())
                        .hasSize(1));
    }

    @Test
    void theFlagsThatMostRunsNeedComeFirst() {
        assertThat(printed("call", "--help"))
                .containsSubsequence(
                        "Most runs need only these flags:",
                        "--db DB",
                        "--in FILE",
                        "--rejects FILE",
                        "--resume",
                        "Call:",
                        "Other:",
                        "--debug");
    }
}
