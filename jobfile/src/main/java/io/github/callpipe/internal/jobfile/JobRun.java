package io.github.callpipe.internal.jobfile;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Checkpoints;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.Summary;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.MapToRowConverter;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.NoteListener;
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
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a job that was read without problems, from connecting to the database to the final summary. */
public final class JobRun {
    private final JobText text;
    private final JobHost host;
    private final ZonedDateTime start;
    private RenderedJob plan;
    private int quarantinedCount;

    /** Reads the job without connecting, and throws a refusal that lists all problems if there are any. */
    public JobRun(JobText text, JobHost host) {
        this.text = text;
        this.host = host;
        this.start = ZonedDateTime.now(host.zone());
        this.plan = plan(JobReader.PLACEHOLDER_FACTS);
        JobOutputs.checkFilesAreDistinct(plan.settings(), host);
        JobOutputs.redirectDryRunFiles(plan.settings(), NoteListener.NONE);
        JobOutputs.checkFilesAreDistinct(plan.settings(), host);
    }

    private RenderedJob plan(JobReader.DatabaseFacts databaseFacts) {
        return JobReader.readOrRefuse(text, host, start, databaseFacts);
    }

    /**
     * Returns the job as YAML, with its templates unrendered. A missing database or unset variable is tolerated,
     * because the job may be meant for another machine's environment.
     */
    public static String toYaml(JobText text, JobHost around) {
        new JobReader(text, around, ZonedDateTime.now(around.zone()), -1, JobReader.PLACEHOLDER_FACTS).read();
        if (text.findings.hasFaultOfJobItself()) {
            throw text.findings.toRefusal();
        }
        return text.toYaml();
    }

    /**
     * Returns the statistics file of a job that may have problems. Returns null if that setting cannot be read, or if
     * the file is also an input or output.
     */
    public static @Nullable String statsFileOf(JobText text, JobHost around) {
        JobReader reader = new JobReader(
                text.copyForRereading(), around, ZonedDateTime.now(around.zone()), -1, JobReader.PLACEHOLDER_FACTS);
        reader.read();
        JobSettings settings = reader.settings();
        String stats = settings.text(JobKey.STATS);
        boolean shared = Stream.concat(
                        settings.list(JobKey.IN).stream(),
                        Stream.of(JobKey.OUT, JobKey.REJECTS, JobKey.NO_RESULT_OUT)
                                .map(settings::text))
                .anyMatch(file -> Objects.equals(file, stats));
        return shared ? null : stats;
    }

    /** Returns whether an input folder or pattern of the job would match the file. The job may have problems. */
    public static boolean wouldRead(JobText text, JobHost around, Path file) {
        JobReader reader = new JobReader(
                text.copyForRereading(), around, ZonedDateTime.now(around.zone()), -1, JobReader.PLACEHOLDER_FACTS);
        reader.read();
        try {
            return new InputFiles(reader.settings()).wouldMatch(file);
        } catch (CallpipeException e) {
            return false;
        }
    }

    public JobSettings settings() {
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
            try (CommandSessions commandSessions = new CommandSessions(host)) {
                folder = folder != null ? folder : prepare(commandSessions);
                Summary summary = runOnce(commandSessions, new FileInput(plan.settings(), host, folder), starting);
                folder.archiveFinishedFiles();
                return summary;
            } catch (CallpipeException e) {
                if (folder == null || !e.isRefused() || !folder.quarantineRefusedFiles()) {
                    Optional.ofNullable(folder).ifPresent(this::archiveAfterFailure);
                    throw e;
                }
                quarantinedCount = folder.quarantinedCount();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private DropFolder prepare(CommandSessions commandSessions) {
        plan = plan(liveFacts(commandSessions));
        JobOutputs.redirectDryRunFiles(plan.settings(), host::note);
        // Connecting comes first, so that no folder is created for a job that cannot connect.
        commandSessions.sessionFor(plan.db(), plan.settings());
        JobOutputs.makeFolders(plan.settings());
        DropFolder folder = new DropFolder(plan.settings(), host::note, true);
        folder.createTargetFolders();
        return folder;
    }

    /** Returns how many files the last run quarantined. */
    public int quarantinedCount() {
        return quarantinedCount;
    }

    private Summary runOnce(CommandSessions commandSessions, FileInput files, Consumer<Run> starting)
            throws IOException {
        Session session = commandSessions.sessionFor(plan.db(), plan.settings());
        Run run = JobOutputs.createSinks(plan.settings(), host, otherConnectionTableSink(commandSessions))
                .apply(commandSessions
                        .callpipe(plan.db(), plan.settings())
                        .newRun(plan.job())
                        .on(session)
                        .wording(host.wording()));
        // The input is opened last, after every output has been validated.
        try (Source source = openInput(commandSessions, files)) {
            if (source != null) {
                run.from(source);
            } else if (plan.settings().has(JobKey.QUERY)) {
                run.fromQuery(inputQuerySql(plan, session));
            }
            files.attachCheckpoint(run);
            run.recordInputs(inputsForRecord(files));
            starting.accept(run);
            return run.execute();
        }
    }

    private Supplier<List<Checkpoints.Input>> inputsForRecord(FileInput files) {
        JobSettings settings = plan.settings();
        if (!settings.has(JobKey.IN)) {
            return () -> settings.has(JobKey.QUERY) ? List.of(new Checkpoints.Input("a query", null)) : List.of();
        } else if (settings.has(JobKey.STATS) || settings.has(JobKey.REPORT) || host.callingProgram() != null) {
            // These ask only after the run, when a file may have been moved or replaced.
            List<Checkpoints.Input> now = files.describe();
            return () -> now;
        }
        return files::describe;
    }

    public boolean hasInput() {
        return plan.hasInput();
    }

    /** Returns the connection's name, or else its URL without the password. */
    public String databaseName() {
        return plan.db().id();
    }

    /** Archives the finished files. A failure to move them is only noted, because the run's own error matters more. */
    private void archiveAfterFailure(DropFolder folder) {
        try {
            folder.archiveFinishedFiles();
        } catch (CallpipeException e) {
            host.note(e.message());
        }
    }

    static JobReader.DatabaseFacts liveFacts(CommandSessions commandSessions) {
        return new JobReader.DatabaseFacts() {
            @Override
            public String productName(ConnectionSpec db, JobSettings settings) {
                return commandSessions.sessionFor(db, settings).productName();
            }

            @Override
            public SqlSyntax syntax(ConnectionSpec db, JobSettings settings) {
                return commandSessions.sessionFor(db, settings).syntax();
            }
        };
    }

    /**
     * Returns the sink for an output table on another connection, or null. A table on the job's own connection is
     * written by the job itself and needs no sink.
     */
    private @Nullable Sink otherConnectionTableSink(CommandSessions commandSessions) {
        return plan.hasOutputTableOnOtherConnection()
                ? openOtherConnection(JobKey.OUT_DB, commandSessions)
                        .table(plan.settings().text(JobKey.OUT_TABLE, ""), plan.job())
                : null;
    }

    /**
     * Returns null if there is no input, or if the input is a query on the job's own connection, which the run executes
     * itself.
     */
    private @Nullable Source openInput(CommandSessions commandSessions, FileInput files) {
        if (!plan.settings().has(JobKey.QUERY)
                || plan.connection(JobKey.QUERY_DB).id().equals(plan.db().id())) {
            return openSource(plan, host, files);
        }
        String sql = inputQuerySql(plan, commandSessions.sessionFor(plan.connection(JobKey.QUERY_DB), plan.settings()));
        return openOtherConnection(JobKey.QUERY_DB, commandSessions).query(sql);
    }

    /** Opens the connection that the setting names, and runs its after-open hook. */
    private Session openOtherConnection(JobKey key, CommandSessions commandSessions) {
        Session session = commandSessions.sessionFor(plan.connection(key), plan.settings());
        Optional.ofNullable(plan.hooksByConnection().apply(plan.connection(key)).get(Hook.AFTER_OPEN))
                .ifPresent(sql -> session.runHook(Hook.AFTER_OPEN, sql));
        return session;
    }

    static String inputQuerySql(RenderedJob plan, Session session) {
        return session.syntax()
                .renameSchemas(
                        plan.settings().text(JobKey.QUERY, ""),
                        plan.connection(JobKey.QUERY_DB).schemas());
    }

    /** Opens the input for inspection only. Returns null if the input is a query or the job has no input. */
    static @Nullable Source openSource(RenderedJob plan, JobHost around) {
        return openSource(
                plan,
                around,
                new FileInput(plan.settings(), around, new DropFolder(plan.settings(), around::note, false)));
    }

    private static @Nullable Source openSource(RenderedJob plan, JobHost around, FileInput files) {
        Long times = plan.settings().number(JobKey.TIMES);
        if (times != null) {
            return Source.of(
                    List.of(),
                    Stream.<@Nullable Object[]>generate(() -> new Object[0])
                            .limit(times)
                            .iterator(),
                    times);
        }
        List<Map<?, ?>> rows = plan.inlineRows();
        if (plan.settings().has(JobKey.IN) || rows == null) {
            return plan.settings().has(JobKey.IN) ? files.open(around::note) : null;
        }
        MapToRowConverter keyed = new MapToRowConverter(Type.ANY);
        rows.forEach(keyed::learnKeys);
        return Source.of(
                keyed.fields(),
                rows.stream()
                        .map(row -> keyed.toRow(row, row::toString).values())
                        .iterator(),
                rows.size());
    }
}
