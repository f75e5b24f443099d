package io.github.callpipe.internal.config;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Job;
import io.github.callpipe.Session;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.internal.shared.Digest;
import io.github.callpipe.io.Listener;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads jobs again and again, for a front end that outlives them and holds its own connections. Any thread may use it. */
public final class Planner {
    /** The keys that do not apply where a front end brings the rows, takes the output and says when to commit. */
    public static final List<Key> OF_OWN_ROWS = List.of(
            Key.IN,
            Key.QUERY,
            Key.TIMES,
            Key.OUT,
            Key.REJECTS,
            Key.NO_RESULT_OUT,
            Key.STATS,
            Key.FROM_ROW,
            Key.LIMIT,
            Key.SKIP_ROWS,
            Key.COMMIT,
            Key.CHECKPOINT,
            Key.PARALLEL,
            Key.ONCE_PER,
            Key.FILE_FIELD,
            Key.MIN_AGE,
            Key.ALLOW_DUPLICATES,
            Key.ARCHIVE,
            Key.QUARANTINE,
            Key.RECONNECT,
            Key.RATE,
            Key.PAUSE_WHILE,
            Key.LOG,
            Key.MAX_REJECTS,
            Key.START_OVER,
            Key.NO_CHECKPOINT,
            Key.RESUME,
            Key.RETRY_REJECTS,
            Key.KEY);

    /**
     * @param steps with the hooks and the output table, and no other setting
     * @param settings those that are not a step's
     * @param database the same object for all plans on one connection and time zone
     * @param databaseId tells that database from others, also after a restart
     * @param takesSql whether a row says which SQL is run
     * @param hasOtherTable whether the output goes into a table on another connection
     */
    public record Plan(
            String name,
            Job steps,
            Settings settings,
            Callpipe database,
            String databaseId,
            boolean takesSql,
            boolean hasOtherTable) {
        public Job job() {
            return Jobs.job(steps, settings);
        }

        public Plan without(List<Key> keys) {
            Settings rest = settings.copy();
            keys.forEach(rest::remove);
            return new Plan(name, steps, rest, database, databaseId, takesSql, hasOtherTable);
        }

        /** With these settings in place of its own. Those of a step do not count. */
        public Plan with(Settings others) {
            Settings both = settings.copy();
            both.override(others, key -> !key.group().isOfStep());
            return new Plan(name, steps, both, database, databaseId, takesSql, hasOtherTable);
        }
    }

    private record Known(String productName, SqlSyntax syntax) {}

    private final Surroundings around;
    private final Databases databases;
    private final Map<String, Known> known = new HashMap<>();
    private final Map<List<String>, Callpipe> ways = new HashMap<>();

    public Planner(Surroundings around) {
        this.around = around;
        this.databases = new Databases(around);
    }

    /** Renders the job's templates anew. A database is connected to when it is first named. */
    public synchronized Plan plan(JobText written) {
        JobText text = written.afresh();
        JobReader.Facts facts = new JobReader.Facts() {
            @Override
            public String productName(ConnectionSpec db, Settings settings) {
                return know(db, settings).productName();
            }

            @Override
            public SqlSyntax syntax(ConnectionSpec db, Settings settings) {
                return know(db, settings).syntax();
            }
        };
        JobPlan plan = JobReader.sound(text, around, ZonedDateTime.now(around.zone()), facts);
        return new Plan(
                text.root.get("name").value() instanceof String name ? name : text.name(),
                plan.steps(),
                plan.settings(),
                ways.computeIfAbsent(
                        List.of(plan.db().id(), plan.settings().text(Key.TIME_ZONE, "")),
                        key -> databases.callpipe(plan.db(), plan.settings()).listener(new Listener() {})),
                Digest.of(plan.db().id()),
                plan.used().contains(Key.SQL_FIELD.word()),
                plan.hasOtherTable());
    }

    private Known know(ConnectionSpec db, Settings settings) {
        return known.computeIfAbsent(db.id(), id -> {
            try (databases) {
                Session session = databases.get(db, settings);
                return new Known(session.productName(), session.syntax());
            }
        });
    }
}
