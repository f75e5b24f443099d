package io.github.callpipe.internal.server;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.config.JobText;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Planner;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.config.Surroundings;
import io.github.callpipe.internal.dialect.Catalog;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.routine.RoutineKind;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.step.Description;
import io.github.callpipe.internal.step.Finder;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is served: the exposed routines of one database, and the jobs. */
final class Site implements AutoCloseable {
    /** A request is a job's input, and its answer the output. */
    private static final List<Key> ENDS = List.of(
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
            Key.PARALLEL);

    private final Options options;
    private final Planner planner;
    private final Planner.Target home;
    private final Map<String, JobText> jobs = new TreeMap<>();
    private final Map<Planner.Target, Pool> pools = new ConcurrentHashMap<>();

    /** Connects once to each database, so that a fault shows at the start. */
    Site(Options options, Surroundings around) {
        this.options = options;
        this.planner = new Planner(around);
        this.home = planner.plan(JobText.ofStep("call", "any", options.flags())).target();
        options.jobs().forEach(file -> add(file, around));
    }

    private void add(String file, Surroundings around) {
        Settings flags = options.flags().copy();
        // What serve was given is only a default here.
        Stream.of(Key.DB, Key.TIME_ZONE, Key.TIMEOUT)
                .filter(JobText.ofFile(file, flags, around)::has)
                .forEach(flags::remove);
        JobText text = JobText.ofFile(file, flags, around);
        Planner.Plan plan = planner.plan(text);
        if (plan.job().steps().stream()
                .anyMatch(step -> step.spec() instanceof ScriptSpec script && script.sql() == null)) {
            throw Problem.refused(file + " cannot be served: with sql-field, a request would name the SQL.");
        }
        if (plan.settings().has(Key.OUT_TABLE) && plan.job().outTable() == null) {
            throw Problem.refused(
                    file + " cannot be served: a table on another connection cannot share a request's transaction.");
        }
        if (jobs.put(plan.name(), text) != null) {
            throw Problem.refused("Two jobs are named " + plan.name() + ". Give one another name.");
        }
        List<String> unused = ENDS.stream().filter(text::has).map(Key::word).toList();
        if (!unused.isEmpty()) {
            around.note("A request is the input and the one transaction of " + plan.name()
                    + ", so these keys do not apply: " + String.join(", ", unused) + ".");
        }
    }

    /** The flags that every call starts from. */
    Settings defaults() {
        return options.flags().copy();
    }

    Planner.Plan call(String routine, Settings settings) {
        return planner.plan(JobText.ofStep("call", routine, settings));
    }

    Set<String> jobNames() {
        return jobs.keySet();
    }

    Planner.Plan job(String name) {
        JobText text = jobs.get(name);
        if (text == null) {
            throw new HttpProblem(404, "No job " + Words.quoted(name) + " is served.");
        }
        return planner.plan(text);
    }

    Pool pool(Planner.Target target) {
        return pools.computeIfAbsent(target, Pool::new);
    }

    /** With a session that sees only the exposed routines. */
    <T> T exposed(Pool.Use<T> use) throws IOException {
        return pool(home).use(session -> {
            Catalog catalog = new ExposedCatalog(session.catalog(), options.exposed());
            session.narrow(whole -> catalog);
            return use.of(session);
        });
    }

    void checkHealth() throws IOException {
        pool(home).checkHealth();
    }

    /** @return the overloads */
    static List<Routine> find(Session session, String name, @Nullable RoutineKind kind) throws SQLException {
        try {
            return new Finder(session.catalog()).routines(name, kind);
        } catch (Problem e) {
            throw e.isRefusal() ? new HttpProblem(404, e.getMessage().replaceFirst("(?s)\n`callpipe list`.*", "")) : e;
        }
    }

    static Description describe(Session session, Routine routine) throws SQLException {
        return Description.of(routine, session.catalog().signs(routine));
    }

    @Override
    public void close() {
        pools.values().forEach(Pool::close);
    }
}
