package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** Runs the folders under e2e/routines, whose README gives their format. */
class AwkwardRoutinesTest {
    private static final Path ROUTINES = Shell.PROJECT.resolve("e2e/routines");
    private static final Set<String> KEYS =
            Set.of("command", "rows", "exit", "says", "files", "queries", "most-round-trips");

    static List<Arguments> runs() throws IOException {
        List<Arguments> runs = new ArrayList<>();
        try (Stream<Path> folders = Files.list(ROUTINES)) {
            for (Path folder : folders.filter(Files::isDirectory).sorted().toList()) {
                List<Engine> engines = Stream.of(Engine.values())
                        .filter(engine -> Files.exists(folder.resolve(engine.scheme() + ".sql")))
                        .toList();
                assertThat(engines).as("the databases of " + folder).isNotEmpty();
                for (Object run : (List<?>) new Load(LoadSettings.builder().build())
                        .loadFromString(Files.readString(folder.resolve("runs.yaml")))) {
                    engines.forEach(
                            engine -> runs.add(Arguments.of(folder.getFileName().toString(), engine, run)));
                }
            }
        }
        return runs;
    }

    @ParameterizedTest(name = "{0} on {1}: {2}")
    @MethodSource("runs")
    void theRunDoesWhatItsFolderSays(String name, Engine engine, Map<String, Object> run, @TempDir Path home)
            throws IOException {
        assertThat(run.keySet()).isSubsetOf(KEYS);
        Path folder = ROUTINES.resolve(name);
        Database database = Database.fresh(
                engine,
                Files.readString(folder.resolve(engine.scheme() + ".sql"))
                        .strip()
                        .split("\n\n", -1));
        try (Network network = new Network(database.port())) {
            Shell shell = Shell.on(home, database.through(network.port()).url())
                    .write(
                            "in.csv",
                            run.get("rows") instanceof Integer rows
                                    ? Shell.numbers(rows)
                                    : Files.readString(folder.resolve("in.csv")));
            Shell.Result result = shell.run(run.get("command") + " --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv")
                    .exits((Integer) run.getOrDefault("exit", 0));
            texts(run.get("says")).forEach(result::says);
            pairs(run.get("files"))
                    .forEach((file, parts) ->
                            assertThat(shell.read(file.toString())).contains(texts(parts)));
            pairs(run.get("queries"))
                    .forEach((sql, rows) -> assertThat(database.rows(sql.toString()))
                            .as(sql.toString())
                            .isEqualTo(texts(rows)));
            if (run.get("most-round-trips") instanceof Integer most) {
                assertThat(network.roundTrips()).isLessThanOrEqualTo(most);
            }
        }
    }

    private static List<String> texts(Object list) {
        return list == null
                ? List.of()
                : ((List<?>) list).stream().map(String::valueOf).toList();
    }

    private static Map<?, ?> pairs(Object mapping) {
        return mapping == null ? Map.of() : (Map<?, ?>) mapping;
    }
}
