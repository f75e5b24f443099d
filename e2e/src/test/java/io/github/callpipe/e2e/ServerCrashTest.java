package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import io.github.callpipe.testkit.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The server crashes at seeded moments, and loses what it had not written to its log. -Dcallpipe.crashes=N sets how often
 * on each database.
 */
class ServerCrashTest {
    private static final List<String> MODES = List.of(" --batch 70", " --commit 130", "", " --commit 250 --batch 60");

    @TempDir
    Path home;

    @ParameterizedTest
    @EnumSource
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void noRowIsLostOrDoubled(Engine engine) throws IOException {
        Random random = new Random(Long.getLong("callpipe.seed", 1));
        int wanted = Integer.getInteger("callpipe.crashes", 2);
        int crashes = 0;
        int jobs = 0;
        try (Server server = new Server(engine)) {
            for (; crashes < wanted; jobs++) {
                Database database = Shell.puts(server, engine);
                Path folder = Files.createTempDirectory(home, "job");
                try (Network network = new Network(database.port())) {
                    Shell shell = FaultTest.shell(folder, database.through(network.port()));
                    for (boolean crashed = true; crashed; ) {
                        Strike strike = new Strike(random, 1, server::kill);
                        network.decide(crashes < wanted ? strike : message -> Network.Fate.PASS);
                        // The mode follows the crashes, so that even two of them meet both ways to commit.
                        Shell.Result result = shell.run(FaultTest.LINE + MODES.get(crashes % MODES.size()));
                        crashed = strike.hasLanded();
                        if (crashed) {
                            crashes++;
                            server.restart();
                            assertThat(result.exit()).as(result.err()).isIn(1, 3);
                            FaultTest.assertTheOutputsHoldOnlyCommittedRows(shell, database);
                        } else {
                            result.exits(3);
                        }
                    }
                }
                FaultTest.assertUndisturbed(folder, database);
            }
        }
        System.out.println(
                engine + ": " + crashes + " crashes in " + jobs + " jobs, each of which ended as if undisturbed");
    }
}
