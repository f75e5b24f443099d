package io.github.callpipe.internal.server;

import io.github.callpipe.Callpipe;
import io.github.callpipe.CallpipeException;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.jobfile.CommandSessions;
import io.github.callpipe.internal.jobfile.FileInput;
import io.github.callpipe.internal.jobfile.JobHost;
import io.github.callpipe.internal.jobfile.JobPlanner;
import io.github.callpipe.internal.jobfile.JobText;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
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
public final class ServedCatalog implements AutoCloseable {
    private final ServerOptions options;
    private final JobPlanner jobPlanner;
    private final Callpipe defaultDatabase;
    private final @Nullable String databaseId;
    private final Path stateFolder;
    private final Map<String, JobText> jobs = new TreeMap<>();
    private final Set<String> cacheableJobNames = new HashSet<>();
    private final Map<Callpipe, SessionPool> pools = new ConcurrentHashMap<>();

    /** Connects once to each database, so that errors appear at startup. */
    ServedCatalog(ServerOptions options, JobHost around) {
        this.options = options;
        this.jobPlanner = new JobPlanner(around);
        JobPlanner.PlannedJob any = jobPlanner.plan(JobText.ofSingleStep("call", "any", options.flags()));
        this.defaultDatabase = any.database();
        this.databaseId = CommandSessions.isDemo(options.flags(), around) ? null : any.databaseId();
        this.stateFolder = FileInput.stateFolder(around.environment());
        options.jobFiles().forEach(file -> add(file, around));
    }

    private void add(String file, JobHost around) {
        JobSettings flags = options.flags().copy();
        // The flags of serve are only defaults here, so the job's own values take precedence.
        Stream.of(JobKey.DB, JobKey.TIME_ZONE, JobKey.TIMEOUT)
                .filter(JobText.ofFile(file, flags, around)::has)
                .forEach(flags::remove);
        JobText text = JobText.ofFile(file, flags, around);
        JobPlanner.PlannedJob plan = jobPlanner.plan(text);
        if (plan.takesSqlFromRows()) {
            throw JobErrors.refused(file + " cannot be served: with sql-field, a request would name the SQL.");
        }
        if (plan.hasOutputTableOnOtherConnection()) {
            throw JobErrors.refused(
                    file + " cannot be served: a table on another connection cannot share a request's transaction.");
        }
        if (jobs.put(plan.name(), text) != null) {
            throw JobErrors.refused("Two jobs are named " + plan.name() + ". Give one another name.");
        }
        if (text.isStatic()) {
            cacheableJobNames.add(plan.name());
        }
        List<String> unused = JobPlanner.FRONT_END_MANAGED_KEYS.stream()
                .filter(text::has)
                .map(JobKey::keyName)
                .toList();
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
    public JobSettings defaults() {
        return options.flags().copy();
    }

    public JobPlanner.PlannedJob planCall(String routine, JobSettings settings) {
        return jobPlanner.plan(JobText.ofSingleStep("call", routine, settings));
    }

    public Set<String> jobNames() {
        return jobs.keySet();
    }

    public JobPlanner.PlannedJob planJob(String name) {
        return jobPlanner.plan(jobText(name));
    }

    public JobText jobText(String name) {
        JobText text = jobs.get(name);
        if (text == null) {
            throw new HttpProblem(404, "No job " + Words.quoted(name) + " is served.");
        }
        return text;
    }

    /** Returns whether the job's plan from one request can be reused for the next. */
    boolean isJobCacheable(String name) {
        return cacheableJobNames.contains(name);
    }

    public SessionPool pool(Callpipe database) {
        return pools.computeIfAbsent(database, SessionPool::new);
    }

    /** Runs the callback with a session that sees only the exposed routines. */
    public <T> T withExposedSession(SessionPool.SessionCallback<T> sessionCallback) throws IOException {
        return pool(defaultDatabase).withSession(session -> {
            session.exposeOnly(options.exposedPatterns());
            return sessionCallback.apply(session);
        });
    }

    int sumOverPools(ToIntFunction<SessionPool> figure) {
        return pools.values().stream().mapToInt(figure).sum();
    }

    void checkHealth() throws IOException {
        pool(defaultDatabase).checkHealth();
    }

    /** Returns a routine's overloads, or throws a 404 problem if there is no such routine. */
    public static List<Routine> findOverloads(Session session, String name, Routine.@Nullable Kind kind) {
        try {
            return session.catalog().find(name, kind);
        } catch (CallpipeException e) {
            throw e.isRefused() ? new HttpProblem(404, e.message().in(new HttpWording(List.of()))) : e;
        }
    }

    /** Adapts a plan to rows that a client sends: one connection, and no files, rejects or checkpoint. */
    public static JobPlanner.PlannedJob forRequest(JobPlanner.PlannedJob plan) {
        return plan.without(JobPlanner.FRONT_END_MANAGED_KEYS);
    }

    @Override
    public void close() {
        pools.values().forEach(SessionPool::close);
    }
}
