package io.github.callpipe.internal.jobfile;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Job;
import io.github.callpipe.Session;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.spool.RowDigest;
import io.github.callpipe.io.Listener;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Plans jobs repeatedly for a long-lived front end that holds its own connections. It is thread-safe. */
public final class JobPlanner {
    /** These keys do not apply where the front end supplies the rows, takes the output and decides when to commit. */
    public static final List<JobKey> FRONT_END_MANAGED_KEYS = List.of(
            JobKey.IN,
            JobKey.QUERY,
            JobKey.TIMES,
            JobKey.OUT,
            JobKey.REJECTS,
            JobKey.NO_RESULT_OUT,
            JobKey.STATS,
            JobKey.REPORT,
            JobKey.SUM,
            JobKey.QUIET,
            JobKey.FROM_ROW,
            JobKey.LIMIT,
            JobKey.SKIP_ROWS,
            JobKey.COMMIT,
            JobKey.CHECKPOINT,
            JobKey.PARALLEL,
            JobKey.ONCE_PER,
            JobKey.FILE_FIELD,
            JobKey.MIN_AGE,
            JobKey.ALLOW_DUPLICATES,
            JobKey.ARCHIVE,
            JobKey.QUARANTINE,
            JobKey.RECONNECT,
            JobKey.RATE,
            JobKey.PAUSE_WHILE,
            JobKey.LOG,
            JobKey.MAX_REJECTS,
            JobKey.START_OVER,
            JobKey.NO_CHECKPOINT,
            JobKey.RESUME,
            JobKey.RETRY_REJECTS,
            JobKey.KEY);

    /**
     * A rendered job together with its database.
     *
     * @param steps a job that has only the steps, the hooks and the output table, and no other setting
     * @param settings the settings that do not belong to a step
     * @param database the entry point, which is the same object for all plans with the same connection and time
     *     zone
     * @param databaseId identifies the database, and stays the same after a restart
     * @param takesSqlFromRows whether the input rows supply the SQL to run
     * @param hasOutputTableOnOtherConnection whether the output goes to a table on another connection
     */
    public record PlannedJob(
            String name,
            Job steps,
            JobSettings settings,
            Callpipe database,
            String databaseId,
            boolean takesSqlFromRows,
            boolean hasOutputTableOnOtherConnection) {
        public Job job() {
            return JobFactory.applyJobSettings(steps, settings);
        }

        public PlannedJob without(List<JobKey> keys) {
            JobSettings rest = settings.copy();
            keys.forEach(rest::remove);
            return new PlannedJob(
                    name, steps, rest, database, databaseId, takesSqlFromRows, hasOutputTableOnOtherConnection);
        }

        /** Returns a copy in which the given settings override the plan's own. Step settings are ignored. */
        public PlannedJob with(JobSettings others) {
            JobSettings both = settings.copy();
            both.override(others, key -> !key.group().isStepLevel());
            return new PlannedJob(
                    name, steps, both, database, databaseId, takesSqlFromRows, hasOutputTableOnOtherConnection);
        }
    }

    private record CachedDatabaseFacts(String productName, SqlSyntax syntax) {}

    private final JobHost host;
    private final CommandSessions commandSessions;
    private final Map<String, CachedDatabaseFacts> factsByConnectionId = new HashMap<>();
    private final Map<List<String>, Callpipe> callpipeByConnectionAndZone = new HashMap<>();

    public JobPlanner(JobHost host) {
        this.host = host;
        this.commandSessions = new CommandSessions(host);
    }

    /** Renders the job's templates again. The first plan that names a database connects to it. */
    public synchronized PlannedJob plan(JobText written) {
        JobText text = written.copyForRereading();
        JobReader.DatabaseFacts databaseFacts = new JobReader.DatabaseFacts() {
            @Override
            public String productName(ConnectionSpec db, JobSettings settings) {
                return loadFacts(db, settings).productName();
            }

            @Override
            public SqlSyntax syntax(ConnectionSpec db, JobSettings settings) {
                return loadFacts(db, settings).syntax();
            }
        };
        RenderedJob plan = JobReader.readOrRefuse(text, host, ZonedDateTime.now(host.zone()), databaseFacts);
        return new PlannedJob(
                text.root.get("name").value() instanceof String name ? name : text.name(),
                plan.steps(),
                plan.settings(),
                callpipeByConnectionAndZone.computeIfAbsent(
                        List.of(plan.db().id(), plan.settings().text(JobKey.TIME_ZONE, "")),
                        key -> commandSessions
                                .callpipe(plan.db(), plan.settings())
                                .listener(new Listener() {})),
                RowDigest.sha256Hex(plan.db().id()),
                plan.usedStepKeys().contains(JobKey.SQL_FIELD.keyName()),
                plan.hasOutputTableOnOtherConnection());
    }

    private CachedDatabaseFacts loadFacts(ConnectionSpec db, JobSettings settings) {
        return factsByConnectionId.computeIfAbsent(db.id(), id -> {
            try (commandSessions) {
                Session session = commandSessions.sessionFor(db, settings);
                return new CachedDatabaseFacts(session.productName(), session.syntax());
            }
        });
    }
}
