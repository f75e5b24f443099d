package io.github.callpipe.internal.server;

import io.github.callpipe.Callpipe;
import io.github.callpipe.CallpipeException;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.config.Databases;
import io.github.callpipe.internal.config.FileInput;
import io.github.callpipe.internal.config.JobText;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Planner;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.config.Surroundings;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Owns what the server offers, the exposed routines of one database and the served jobs, together with their session
 * pools.
 */
public final class Site implements AutoCloseable {
    private final Options options;
    private final Planner planner;
    private final Callpipe home;
    private final @Nullable String databaseId;
    private final Path stateFolder;
    private final Map<String, JobText> jobs = new TreeMap<>();
    private final Set<String> fixed = new HashSet<>();
    private final Map<Callpipe, Pool> pools = new ConcurrentHashMap<>();

    /** Connects once to each database, so that errors appear at startup. */
    Site(Options options, Surroundings around) {
        this.options = options;
        this.planner = new Planner(around);
        Planner.Plan any = planner.plan(JobText.ofStep("call", "any", options.flags()));
        this.home = any.database();
        this.databaseId = Databases.isDemo(options.flags(), around) ? null : any.databaseId();
        this.stateFolder = FileInput.stateFolder(around.environment());
        options.jobs().forEach(file -> add(file, around));
    }

    private void add(String file, Surroundings around) {
        Settings flags = options.flags().copy();
        // The flags of serve are only defaults here, so the job's own values take precedence.
        Stream.of(Key.DB, Key.TIME_ZONE, Key.TIMEOUT)
                .filter(JobText.ofFile(file, flags, around)::has)
                .forEach(flags::remove);
        JobText text = JobText.ofFile(file, flags, around);
        Planner.Plan plan = planner.plan(text);
        if (plan.takesSql()) {
            throw Problem.refused(file + " cannot be served: with sql-field, a request would name the SQL.");
        }
        if (plan.hasOtherTable()) {
            throw Problem.refused(
                    file + " cannot be served: a table on another connection cannot share a request's transaction.");
        }
        if (jobs.put(plan.name(), text) != null) {
            throw Problem.refused("Two jobs are named " + plan.name() + ". Give one another name.");
        }
        if (text.isFixed()) {
            fixed.add(plan.name());
        }
        List<String> unused =
                Planner.OF_OWN_ROWS.stream().filter(text::has).map(Key::word).toList();
        if (!unused.isEmpty()) {
            around.note("A request is the input and the one transaction of " + plan.name()
                    + ", so these keys do not apply: " + String.join(", ", unused) + ".");
        }
    }

    /** Returns null for the demo database, which loses everything when the server stops. */
    public @Nullable String databaseId() {
        return databaseId;
    }

    /** Returns the folder for Callpipe's local state. */
    public Path stateFolder() {
        return stateFolder;
    }

    /** Returns a copy of the flags from which every call starts. */
    public Settings defaults() {
        return options.flags().copy();
    }

    public Planner.Plan call(String routine, Settings settings) {
        return planner.plan(JobText.ofStep("call", routine, settings));
    }

    public Set<String> jobNames() {
        return jobs.keySet();
    }

    public Planner.Plan job(String name) {
        return planner.plan(jobText(name));
    }

    public JobText jobText(String name) {
        JobText text = jobs.get(name);
        if (text == null) {
            throw new HttpProblem(404, "No job " + Words.quoted(name) + " is served.");
        }
        return text;
    }

    /** Returns whether the job's plan from one request can be reused for the next. */
    boolean isFixed(String name) {
        return fixed.contains(name);
    }

    public Pool pool(Callpipe database) {
        return pools.computeIfAbsent(database, Pool::new);
    }

    /** Runs the callback with a session that sees only the exposed routines. */
    public <T> T exposed(Pool.Use<T> use) throws IOException {
        return pool(home).use(session -> {
            session.exposeOnly(options.exposed());
            return use.of(session);
        });
    }

    int count(ToIntFunction<Pool> figure) {
        return pools.values().stream().mapToInt(figure).sum();
    }

    void checkHealth() throws IOException {
        pool(home).checkHealth();
    }

    /** Returns a routine's overloads, or throws a 404 problem if there is no such routine. */
    public static List<Routine> find(Session session, String name, Routine.@Nullable Kind kind) {
        try {
            return session.catalog().find(name, kind);
        } catch (CallpipeException e) {
            throw e.isRefused() ? new HttpProblem(404, e.message().in(new HttpWording(List.of()))) : e;
        }
    }

    /** Adapts a plan to rows that a client sends: one connection, and no files, rejects or checkpoint. */
    public static Planner.Plan forRequest(Planner.Plan plan) {
        return plan.without(Planner.OF_OWN_ROWS);
    }

    @Override
    public void close() {
        pools.values().forEach(Pool::close);
    }
}
