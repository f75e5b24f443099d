package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Network;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** This build beside another, such as the last release, on every workload. They take turns in going first. */
final class Comparison {
    private Comparison() {}

    static void print(WholeCommand callpipe, Path otherLauncher) throws Exception {
        WholeCommand other = new WholeCommand(otherLauncher, callpipe.folder(), callpipe.scale(), callpipe.always());
        Figures.printHead("server", "workload", "distance", "this build's rate, as a share of the other's");
        for (Engine engine : Engine.values()) {
            for (Workload workload : Workloads.all(engine)) {
                String label = workload.server() + " | " + workload.name();
                for (String distance : Race.DISTANCES) {
                    if (Bench.wants(label + " | " + distance)) {
                        Figures.printRow(List.of(
                                label,
                                distance,
                                shares(workload, distance, callpipe, other).spread()));
                    }
                }
            }
        }
    }

    private static Figures shares(Workload workload, String distance, Contender own, Contender other) throws Exception {
        Database database = workload.database();
        Figures shares = new Figures();
        try (Network network = new Network(database.port())) {
            network.delay(Duration.ofMillis(1));
            int port = distance.equals(Race.LOOPBACK) ? database.port() : network.port();
            for (int round = 0; round < Bench.ROUNDS; round++) {
                boolean ownFirst = round % 2 == 0;
                double ratio = Race.rate(ownFirst ? own : other, workload, database, port)
                        / Race.rate(ownFirst ? other : own, workload, database, port);
                shares.rounds().add(ownFirst ? ratio : 1 / ratio);
            }
        }
        return shares;
    }
}
