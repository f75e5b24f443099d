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

/** Runs a job that was read without problems, from connecting to the database to the final summary. */
public final class JobRun {
    private final JobText text;
    private final Surroundings around;
    private final ZonedDateTime start;
    private JobPlan plan;
    private int quarantined;

    /** Reads the job without connecting, and throws a refusal that lists all problems if there are any. */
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

    /**
     * Returns the job as YAML, with its templates unrendered. A missing database or unset variable is tolerated,
     * because the job may be meant for another machine's environment.
     */
    public static String print(JobText text, Surroundings around) {
        new JobReader(text, around, ZonedDateTime.now(around.zone()), -1, JobReader.GUESSES).read();
        if (text.findings.hasFaultOfJobItself()) {
throw text.findings.refusal();
        }
        return text.yaml();
    }

    /**
     * Returns the statistics file of a job that may have problems. Returns null if that setting cannot be read, or if
     * the file is also an input or output.
     */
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

    /** Returns whether an input folder or pattern of the job would match the file. The job may have problems. */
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

    /**
     * Runs the job, and tries again without any input files that had to be quarantined.
     *
     * @param starting receives the run just before it begins, so that a signal can stop it
     */
    public Summary run(Consumer<Run> starting) {
        DropFolder folder = null;
        while (true) {
            // Each attempt opens new connections, so that it sees no session state left by the hooks of an earlier
            // attempt.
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
        // Connecting comes first, so that no folder is created for a job that cannot connect.
        databases.get(plan.db(), plan.settings());
        FileEnds.makeFolders(plan.settings());
        DropFolder folder = new DropFolder(plan.settings(), around::note, true);
        folder.makeTargets();
        return folder;
    }

    /** Returns how many files the last run quarantined. */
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
        // The input is opened last, after every output has been validated.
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

    /** Archives the finished files. A failure to move them is only noted, because the run's own error matters more. */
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

    /**
     * Returns the sink for an output table on another connection, or null. A table on the job's own connection is
     * written by the job itself and needs no sink.
     */
    private @Nullable Sink otherTable(Databases databases) {
        return plan.hasOtherTable()
                ? other(Key.OUT_DB, databases).table(plan.settings().text(Key.OUT_TABLE, ""), plan.job())
                : null;
    }

    /**
     * Returns null if there is no input, or if the input is a query on the job's own connection, which the run executes
     * itself.
     */
    private @Nullable Source input(Databases databases, FileInput files) {
        if (!plan.settings().has(Key.QUERY)
                || plan.connection(Key.QUERY_DB).id().equals(plan.db().id())) {
            return source(plan, around, files);
        }
        String sql = query(plan, databases.get(plan.connection(Key.QUERY_DB), plan.settings()));
        return other(Key.QUERY_DB, databases).query(sql);
    }

    /** Opens the connection that the setting names, and runs its after-open hook. */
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

    /** Opens the input for inspection only. Returns null if the input is a query or the job has no input. */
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
