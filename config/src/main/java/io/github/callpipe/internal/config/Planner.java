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

/** Plans jobs repeatedly for a long-lived front end that holds its own connections. It is thread-safe. */
public final class Planner {
    /** These keys do not apply where the front end supplies the rows, takes the output and decides when to commit. */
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
     * A rendered job together with its database.
     *
     * @param steps a job that has only the steps, the hooks and the output table, and no other setting
     * @param settings the settings that do not belong to a step
     * @param database the entry point, which is the same object for all plans with the same connection and time
     *     zone
     * @param databaseId identifies the database, and stays the same after a restart
     * @param takesSql whether the input rows supply the SQL to run
     * @param hasOtherTable whether the output goes to a table on another connection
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

        /** Returns a copy in which the given settings override the plan's own. Step settings are ignored. */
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

    /** Renders the job's templates again. The first plan that names a database connects to it. */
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
