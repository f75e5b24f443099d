package io.github.callpipe.internal.config;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Database;
import io.github.callpipe.Session;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Owns the database sessions of one command, and opens each when it is first needed. */
public final class Databases implements AutoCloseable {
    private final Surroundings around;
    private final Map<String, Session> sessions = new LinkedHashMap<>();
    private final Map<String, Callpipe> ways = new HashMap<>();
    private @Nullable Database demo;

    public Databases(Surroundings around) {
        this.around = around;
    }

    /** Opens the session that the flags name, for a command that runs no job. */
    public Session open(Settings flags) {
        return get(named(flags), flags);
    }

    /** Returns the entry point for the database that the flags name, for a command that opens its own connections. */
    public Callpipe callpipe(Settings flags) {
        return callpipe(named(flags), flags);
    }

    public static boolean isDemo(Settings flags, Surroundings around) {
        return JobReader.db(flags, around).equals("demo");
    }

    private ConnectionSpec named(Settings flags) {
        Findings findings = new Findings(null);
        Templates templates =
                new Templates(JobReader.builtIn(around, ZonedDateTime.now(around.zone()), "", -1), findings);
        ConnectionSpec spec = new ConnectionBook(Node.NOTHING, templates, findings, around.environment())
                .get(JobReader.db(flags, around));
        if (!findings.list().isEmpty()) {
            throw findings.refusal();
        }
        return spec;
    }

    Session get(ConnectionSpec spec, Settings settings) {
        Session session = sessions.get(spec.id());
        if (session == null) {
            session = callpipe(spec, settings).open();
            sessions.put(spec.id(), session);
        }
        return session;
    }

    /** Returns the connection's entry point. It is cached, so that the user is prompted for a password only once. */
    Callpipe callpipe(ConnectionSpec spec, Settings settings) {
        return ways.computeIfAbsent(
                        spec.id(),
                        id -> Callpipe.on(database(spec)
                                        .drivers(new DriverJars(around::note).of(settings))
                                        .prompt(around::password))
                                .listener(around))
                .timeZone(settings.text(Key.TIME_ZONE));
    }

    private Database database(ConnectionSpec spec) {
        if (spec.url().equals("demo")) {
            demo = demo != null ? demo : around.demo();
            return demo;
        }
        Database database = Database.at(spec.url(), around.environment());
        database = spec.user() == null ? database : database.user(spec.user());
        return spec.password() == null
                ? database.defaultPassword(around.environment().get("CALLPIPE_PASSWORD"))
                : database.password(spec.password());
    }

    @Override
    public void close() {
        sessions.values().forEach(Session::close);
        sessions.clear();
    }
}
