package io.github.callpipe.internal.config;

import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.Inlet;
import io.github.callpipe.internal.io.KeyedRows;
import io.github.callpipe.internal.io.Sink;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.run.QuerySource;
import io.github.callpipe.internal.run.Report;
import io.github.callpipe.internal.run.Run;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.run.Stop;
import io.github.callpipe.internal.run.TableSink;
import io.github.callpipe.internal.sql.SchemaMap;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.value.Type;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job that has been read without fault, from connecting to its report. */
public final class JobRun {
    private final JobText text;
    private final Surroundings around;
    private final ZonedDateTime start;
    private JobPlan plan;

    /** Refuses a job that has faults, with all of them. Nothing is connected to yet. */
    public JobRun(JobText text, Surroundings around) {
        this.text = text;
        this.around = around;
        this.start = ZonedDateTime.now(around.zone());
        this.plan = plan(JobReader.GUESSES);
        FileEnds.check(plan.settings(), around);
    }

    private JobPlan plan(JobReader.Facts facts) {
        return JobReader.sound(text, around, start, facts);
    }

    /** The job as YAML. Templates are left as they are, so their faults may be those of another machine's environment. */
    public static String print(JobText text, Surroundings around) {
        new JobReader(text, around, ZonedDateTime.now(around.zone()), -1, JobReader.GUESSES).read();
        if (text.findings.list().stream()
                .anyMatch(finding -> !finding.message().startsWith("Which database?")
                        && !finding.message().contains("which is not set"))) {
            throw text.findings.refusal();
        }
        return text.yaml();
    }

    /** The file for the figures of a job that may have faults, if that much can be read. */
    public static @Nullable String statsOf(JobText text, Surroundings around) {
        JobReader reader =
                new JobReader(text.afresh(), around, ZonedDateTime.now(around.zone()), -1, JobReader.GUESSES);
        reader.read();
        Settings settings = reader.settings();
        String stats = settings.text(Key.STATS);
        boolean shared = Stream.of(Key.IN, Key.OUT, Key.REJECTS, Key.NO_RESULT_OUT)
                .anyMatch(key -> Objects.equals(settings.text(key), stats));
        return shared ? null : stats;
    }

    public Job job() {
        return plan.job();
    }

    public Settings settings() {
        return plan.settings();
    }

    public boolean hasInput() {
        return plan.hasInput();
    }

    /** @param stop gives what a signal goes to, once the run is about to begin */
    public Report run(Supplier<Stop> stop) {
        try (Databases databases = new Databases(around)) {
            plan = plan(facts(databases));
            Session session = databases.get(plan.db(), plan.settings());
            FileEnds.makeFolders(plan.settings());
            Ends ends = FileEnds.open(plan.settings(), around, otherTable(databases), () -> input(databases));
            try {
                return Run.execute(plan.job(), session, ends, around, stop.get());
            } finally {
                if (ends.input() instanceof Inlet.Rows rows) {
                    rows.source().close();
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static JobReader.Facts facts(Databases databases) {
        return new JobReader.Facts() {
            @Override
            public String productName(ConnectionSpec db, Settings settings) {
                return databases.get(db, settings).productName();
            }

            @Override
            public Set<Syntax> syntax(ConnectionSpec db, Settings settings) {
                return databases.get(db, settings).syntax();
            }
        };
    }

    /** A table on the job's own connection is no sink, but a part of the job. */
    private @Nullable Sink otherTable(Databases databases) {
        String table = plan.settings().text(Key.OUT_TABLE);
        ConnectionSpec db = plan.connection(Key.OUT_DB);
        return table == null || plan.job().outTable() != null
                ? null
                : new TableSink(
                        table, databases.get(db, plan.settings()), plan.hooks().apply(db), plan.job(), around);
    }

    private Inlet input(Databases databases) {
        Source source = source(plan, around);
        if (source != null || !plan.hasInput()) {
            return source == null ? new Inlet.None() : new Inlet.Rows(source);
        }
        ConnectionSpec db = plan.connection(Key.QUERY_DB);
        Session session = databases.get(db, plan.settings());
        String sql = query(plan, session);
        return db.id().equals(plan.db().id())
                ? new Inlet.Query(sql)
                : new Inlet.Rows(QuerySource.of(sql, session, plan.hooks().apply(db), around));
    }

    static String query(JobPlan plan, Session session) {
        return SchemaMap.apply(
                plan.settings().text(Key.QUERY, ""),
                plan.connection(Key.QUERY_DB).schemas(),
                session.syntax());
    }

    /** The input, unless it is a query or there is none. */
    static @Nullable Source source(JobPlan plan, Surroundings around) {
        Long times = plan.settings().number(Key.TIMES);
        if (times != null) {
            return Source.of(
                    List.of(),
                    Stream.<@Nullable Object[]>generate(() -> new Object[0])
                            .limit(times)
                            .iterator(),
                    times);
        }
        Path file = plan.settings().path(Key.IN);
        List<Map<?, ?>> rows = plan.rows();
        if (file != null || rows == null) {
            return file == null ? null : FileEnds.source(file, plan.settings(), around);
        }
        KeyedRows keyed = new KeyedRows(Type.ANY);
        rows.forEach(row -> row.keySet().forEach(key -> keyed.learn((String) key)));
        return Source.of(
                keyed.fields(),
                rows.stream().map(row -> keyed.row(row, row::toString).values()).iterator(),
                rows.size());
    }
}
