package io.github.callpipe.internal.jobfile;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Database;
import io.github.callpipe.Session;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Owns the database sessions of one command, and opens each when it is first needed. */
public final class CommandSessions implements AutoCloseable {
    private final JobHost host;
    private final Map<String, Session> sessions = new LinkedHashMap<>();
    private final Map<String, Callpipe> callpipeByConnectionId = new HashMap<>();
    private @Nullable Database demo;

    public CommandSessions(JobHost host) {
        this.host = host;
    }

    /** Opens the session that the flags name, for a command that runs no job. */
    public Session open(JobSettings flags) {
        return sessionFor(resolveConnection(flags), flags);
    }

    /** Returns the entry point for the database that the flags name, for a command that opens its own connections. */
    public Callpipe callpipe(JobSettings flags) {
        return callpipe(resolveConnection(flags), flags);
    }

    public static boolean isDemo(JobSettings flags, JobHost around) {
        return JobReader.defaultConnection(flags, around).equals("demo");
    }

    private ConnectionSpec resolveConnection(JobSettings flags) {
        JobProblems jobProblems = new JobProblems(null);
        TemplateRenderer templateRenderer = new TemplateRenderer(
                JobReader.builtInVariables(host, ZonedDateTime.now(host.zone()), "", -1), jobProblems);
        ConnectionSpec spec = new ConnectionResolver(YamlNode.ABSENT, templateRenderer, jobProblems, host.environment())
                .get(JobReader.defaultConnection(flags, host));
        if (!jobProblems.list().isEmpty()) {
            throw jobProblems.toRefusal();
        }
        return spec;
    }

    Session sessionFor(ConnectionSpec spec, JobSettings settings) {
        Session session = sessions.get(spec.id());
        if (session == null) {
            session = callpipe(spec, settings).open();
            sessions.put(spec.id(), session);
        }
        return session;
    }

    /** Returns the connection's entry point. It is cached, so that the user is prompted for a password only once. */
    Callpipe callpipe(ConnectionSpec spec, JobSettings settings) {
        return callpipeByConnectionId
                .computeIfAbsent(
                        spec.id(),
                        id -> Callpipe.on(database(spec)
                                        .drivers(new DriverJars(host::note).find(settings))
                                        .prompt(host::promptForPassword))
                                .listener(host))
                .timeZone(settings.text(JobKey.TIME_ZONE));
    }

    private Database database(ConnectionSpec spec) {
        if (spec.url().equals("demo")) {
            demo = demo != null ? demo : host.createDemoDatabase();
            return demo;
        }
        Database database = Database.at(spec.url(), host.environment());
        database = spec.user() == null ? database : database.user(spec.user());
        return spec.password() == null
                ? database.defaultPassword(host.environment().get("CALLPIPE_PASSWORD"))
                : database.password(spec.password());
    }

    @Override
    public void close() {
        sessions.values().forEach(Session::close);
        sessions.clear();
    }
}
