package io.github.callpipe.bench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.bench.Race.Entrant;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** Shows the races in two tables and a chart, so that only contenders with the same transactions stand side by side. */
final class RaceTables {
    private record Column(String title, Function<Race, Figures> figures) {
        static Column overLoop(String title, Entrant entrant) {
            return ratio(title, entrant, Entrant.JDBC_LOOP);
        }

        static Column ratio(String title, Entrant entrant, Entrant base) {
            return new Column(title, race -> race.ratio(entrant, base));
        }
    }

    private static final Column CALLPIPE = Column.overLoop("Callpipe", Entrant.CALLPIPE);
    private static final Column PSQL = Column.overLoop("psql", Entrant.PSQL);
    private static final Column SPRING_BATCH = Column.overLoop("Spring Batch", Entrant.SPRING_BATCH);
    private static final Column CALLPIPE_SHARED = Column.overLoop("Callpipe", Entrant.CALLPIPE_SHARED);
    private static final Column PSQL_SHARED = Column.overLoop("psql", Entrant.PSQL_SHARED);
    private static final Column SPRING_BATCH_SHARED = Column.overLoop("Spring Batch", Entrant.SPRING_BATCH_SHARED);

    private static final List<Column> EACH_CALL = List.of(
            CALLPIPE,
            Column.overLoop("Spring JDBC", Entrant.SPRING_JDBC),
            SPRING_BATCH,
            PSQL,
            Column.ratio("Callpipe ÷ psql", Entrant.CALLPIPE, Entrant.PSQL));

    private static final List<Column> SHARED = List.of(
            CALLPIPE_SHARED,
            new Column(
                    "Callpipe, no flags",
                    race -> Race.commitsEachCallByDefault(race.workload())
                            ? new Figures()
                            : CALLPIPE.figures().apply(race)),
            Column.overLoop("one transaction", Entrant.JDBC_LOOP_SHARED),
            SPRING_BATCH_SHARED,
            Column.overLoop("floor", Entrant.FLOOR),
            Column.ratio("Callpipe ÷ psql", Entrant.CALLPIPE_SHARED, Entrant.PSQL_SHARED),
            Column.ratio("Callpipe ÷ addBatch", Entrant.CALLPIPE_SHARED, Entrant.ADD_BATCH));

    private RaceTables() {}

    static void print(List<Race> races, Path chartFile) throws IOException {
        if (races.isEmpty()) {
            return;
        }
        List<Race> withCommits = races.stream()
                .filter(race -> Race.commitsEachCallByDefault(race.workload()))
                .toList();
        printTable(withCommits, EACH_CALL);
        printTable(races, SHARED);
        Chart chart =
                new Chart("Calls per second on PostgreSQL over loopback, as multiples of a JDBC loop with auto-commit");
        draw(chart, "A transaction for each call", withCommits, List.of(CALLPIPE, SPRING_BATCH, PSQL));
        draw(chart, "Shared transactions", races, List.of(CALLPIPE_SHARED, SPRING_BATCH_SHARED, PSQL_SHARED));
        Files.writeString(chartFile, chart.svg());
    }

    private static void printTable(List<Race> races, List<Column> columns) {
        Figures.printHead(Stream.concat(
                        Stream.of("server", "workload", "JDBC loop, calls/s"),
                        columns.stream().map(Column::title))
                .toArray(String[]::new));
        for (Race race : races) {
            List<String> cells = new ArrayList<>(List.of(
                    race.workload().server(),
                    race.workload().name()
                            + (race.distance().equals(Race.LOOPBACK) ? "" : ", " + race.distance() + " away"),
                    String.format(
                            Locale.ROOT,
                            "%,.0f",
                            requireNonNull(race.rates().get(Entrant.JDBC_LOOP)).median())));
            columns.forEach(column -> cells.add(column.figures().apply(race).spread()));
            Figures.printRow(cells);
        }
    }

    private static void draw(Chart chart, String title, List<Race> races, List<Column> columns) {
        chart.addPanel(
                title,
                columns.stream().map(Column::title).toList(),
                races.stream()
                        .filter(race -> race.workload().engine() == Engine.POSTGRESQL
                                && race.distance().equals(Race.LOOPBACK))
                        .map(race -> new Chart.Group(
                                race.workload().name(),
                                columns.stream()
                                        .map(column ->
                                                column.figures().apply(race).median())
                                        .toList()))
                        .toList());
    }
}
