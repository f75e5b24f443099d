package io.github.callpipe.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Prints the tables of docs/performance.md, and draws its chart. */
public final class Bench {
    static final int ROUNDS = Integer.getInteger("rounds", 3);
    static final double SCALE = Double.parseDouble(System.getProperty("scale", "1"));
    private static final Pattern ONLY = Pattern.compile(System.getProperty("only", ""), Pattern.CASE_INSENSITIVE);

    private Bench() {}

    static boolean wants(String label) {
        return ONLY.matcher(label).find();
    }

    /** @param arguments the path of the launcher, and that of the chart */
    public static void main(String[] arguments) throws Exception {
        Path folder = Files.createTempDirectory("callpipe-bench-");
        WholeCommand callpipe = new WholeCommand(Path.of(arguments[0]), folder, SCALE, List.of());
        try {
            String other = System.getProperty("against");
            if (other != null) {
                String flags = System.getProperty("flags");
                Comparison.print(
                        flags == null ? callpipe : callpipe.with(List.of(flags.split(" ", -1))), Path.of(other));
                return;
            }
            if (wants("contention")) {
                ContendingRuns.print(callpipe);
            }
            if (wants("start-up")) {
                StartUp.print(callpipe.launcher());
            }
            if (wants("growth")) {
                Growth.print(callpipe);
            }

            if (wants("flags")) {
                WithFlags.print(callpipe);
            }
            if (wants("accounting")) {
                WithFlags.printAccounting(callpipe);
            }
            if (wants("nightly")) {
                Nightly.print(callpipe);
            }
            if (wants("other servers")) {
                OtherServers.print(callpipe);
            }
            if (wants("outside")) {
                OtherServers.printOutside(callpipe);
            }
            if (wants("http")) {
                OverHttp.print(callpipe);
            }
            RaceTables.print(Race.runAll(callpipe), Path.of(arguments[1]));
        } finally {
            try (Stream<Path> files = Files.walk(folder)) {
                files.sorted(Comparator.reverseOrder())
                        .forEach(file -> file.toFile().delete());
            }
        }
    }
}
