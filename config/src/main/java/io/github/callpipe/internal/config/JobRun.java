package io.github.callpipe.internal.config;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.Summary;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.shared.KeyedRows;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.io.Sink;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job that has been read without fault, from connecting to its summary. */
public final class JobRun {
    private final JobText text;
    private final Surroundings around;
    private final ZonedDateTime start;
    private JobPlan plan;
    private int quarantined;

    /** Refuses a job that has faults, with all of them. Nothing is connected to yet. */
    public JobRun(JobText text, Surroundings around) {
        this.text = text;
        this.around = around;
        this.start = ZonedDateTime.now(around.zone());
        this.plan = plan(JobReader.GUESSES);
        FileEnds.check(plan.settings(), around);
        FileEnds.spareFiles(plan.settings(), Notes.NONE);
        FileEnds.check(plan.settings(), around);
    }

    private JobPlan plan(JobReader.Facts facts) {
        return JobReader.sound(text, around, start, facts);
    }

    /** The job as YAML. Templates are left as they are, so their faults may be those of another machine's environment. */
    public static String print(JobText text, Surroundings around) {
        new JobReader(text, around, ZonedDateTime.now(around.zone()), -1, JobReader.GUESSES).read();
        if (text.findings.hasFaultOfJobItself()) {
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
        boolean shared = Stream.concat(
                        settings.list(Key.IN).stream(),
                        Stream.of(Key.OUT, Key.REJECTS, Key.NO_RESULT_OUT).map(settings::text))
                .anyMatch(file -> Objects.equals(file, stats));
        return shared ? null : stats;
    }

    /** Whether a folder or a pattern of a job that may have faults would take that file as input. */
    public static boolean wouldRead(JobText text, Surroundings around, Path file) {
        JobReader reader =
                new JobReader(text.afresh(), around, ZonedDateTime.now(around.zone()), -1, JobReader.GUESSES);
        reader.read();
        try {
            return new InputFiles(reader.settings()).wouldTake(file);
        } catch (CallpipeException e) {
            return false;
        }
    }

    public Settings settings() {
        return plan.settings();
    }

    /** @param starting is given the run when that is about to begin, to stop it at a signal */
    public Summary run(Consumer<Run> starting) {
        DropFolder folder = null;
        while (true) {
            // Each attempt has new connections, so that none finds what the hooks of an earlier one have left.
            try (Databases databases = new Databases(around)) {
                folder = folder != null ? folder : prepare(databases);
                Summary summary = attempt(databases, new FileInput(plan.settings(), around, folder), starting);
                folder.archiveDone();
                return summary;
            } catch (CallpipeException e) {
                if (folder == null || !e.isRefused() || !folder.quarantineRefused()) {
                    Optional.ofNullable(folder).ifPresent(this::archiveAfterFailure);
                    throw e;
                }
                quarantined = folder.quarantined();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private DropFolder prepare(Databases databases) {
        plan = plan(facts(databases));
        FileEnds.spareFiles(plan.settings(), around::note);
        // No folder is made for a job that cannot connect.
        databases.get(plan.db(), plan.settings());
        FileEnds.makeFolders(plan.settings());
        DropFolder folder = new DropFolder(plan.settings(), around::note, true);
        folder.makeTargets();
        return folder;
    }

    /** How many files the last run has set aside. */
    public int quarantined() {
        return quarantined;
    }

    private Summary attempt(Databases databases, FileInput files, Consumer<Run> starting) throws IOException {
        Session session = databases.get(plan.db(), plan.settings());
        Run run = FileEnds.outputs(plan.settings(), around, otherTable(databases))
                .apply(databases
                        .callpipe(plan.db(), plan.settings())
                        .newRun(plan.job())
                        .on(session)
                        .wording(FlagWording.FLAGS));
        // The input is opened last, once every output is known to be in order.
        try (Source source = input(databases, files)) {
            if (source != null) {
                run.from(source);
            } else if (plan.settings().has(Key.QUERY)) {
                run.fromQuery(query(plan, session));
            }
            files.attachCheckpoint(run);
            starting.accept(run);
            return run.execute();
        }
    }

    /** The run's own error says more than one of moving. */
    private void archiveAfterFailure(DropFolder folder) {
        try {
            folder.archiveDone();
        } catch (CallpipeException e) {
            around.note(e.message());
        }
    }

    static JobReader.Facts facts(Databases databases) {
        return new JobReader.Facts() {
            @Override
            public String productName(ConnectionSpec db, Settings settings) {
                return databases.get(db, settings).productName();
            }

            @Override
            public SqlSyntax syntax(ConnectionSpec db, Settings settings) {
                return databases.get(db, settings).syntax();
            }
        };
    }

    /** A table on the job's own connection is no sink, but a part of the job. */
    private @Nullable Sink otherTable(Databases databases) {
        return plan.hasOtherTable()
                ? other(Key.OUT_DB, databases).table(plan.settings().text(Key.OUT_TABLE, ""), plan.job())
                : null;
    }

    /** Null also for a query on the job's own connection, which the run makes itself. */
    private @Nullable Source input(Databases databases, FileInput files) {
        if (!plan.settings().has(Key.QUERY)
                || plan.connection(Key.QUERY_DB).id().equals(plan.db().id())) {
            return source(plan, around, files);
        }
        String sql = query(plan, databases.get(plan.connection(Key.QUERY_DB), plan.settings()));
        return other(Key.QUERY_DB, databases).query(sql);
    }

    /** The connection that the key names, after its hook. */
    private Session other(Key key, Databases databases) {
        Session session = databases.get(plan.connection(key), plan.settings());
        Optional.ofNullable(plan.hooks().apply(plan.connection(key)).get(Hook.AFTER_OPEN))
                .ifPresent(sql -> session.runHook(Hook.AFTER_OPEN, sql));
        return session;
    }

    static String query(JobPlan plan, Session session) {
        return session.syntax()
                .renameSchemas(
                        plan.settings().text(Key.QUERY, ""),
                        plan.connection(Key.QUERY_DB).schemas());
    }

    /** The input, to be looked at only; null if it is a query or there is none. */
    static @Nullable Source source(JobPlan plan, Surroundings around) {
        return source(
                plan,
                around,
                new FileInput(plan.settings(), around, new DropFolder(plan.settings(), around::note, false)));
    }

    private static @Nullable Source source(JobPlan plan, Surroundings around, FileInput files) {
        Long times = plan.settings().number(Key.TIMES);
        if (times != null) {
            return Source.of(
                    List.of(),
                    Stream.<@Nullable Object[]>generate(() -> new Object[0])
                            .limit(times)
                            .iterator(),
                    times);
        }
        List<Map<?, ?>> rows = plan.rows();
        if (plan.settings().has(Key.IN) || rows == null) {
            return plan.settings().has(Key.IN) ? files.open(around::note) : null;
        }
        KeyedRows keyed = new KeyedRows(Type.ANY);
        rows.forEach(keyed::learn);
        return Source.of(
                keyed.fields(),
                rows.stream().map(row -> keyed.row(row, row::toString).values()).iterator(),
                rows.size());
    }
}
