package io.github.callpipe.internal.config;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.connect.Address;
import io.github.callpipe.internal.connect.Connector;
import io.github.callpipe.internal.connect.Drivers;
import io.github.callpipe.internal.run.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The connections of one command, each opened when it is first needed. */
public final class Databases implements AutoCloseable {
    private final Surroundings around;
    private final Map<String, Session> sessions = new LinkedHashMap<>();
    private final Map<String, Connector> connectors = new HashMap<>();
    private @Nullable Address demo;

    public Databases(Surroundings around) {
        this.around = around;
    }

    /** The connection that flags name, for a command that runs no job. */
    public Session open(Settings flags) {
        Findings findings = new Findings(null);
        Templates templates =
                new Templates(JobReader.builtIn(around, ZonedDateTime.now(around.zone()), "", -1), findings);
        ConnectionSpec spec = new ConnectionBook(Node.NOTHING, templates, findings, around.environment())
                .get(JobReader.db(flags, around));
        if (!findings.list().isEmpty()) {
            throw findings.refusal();
        }
        return get(spec, flags);
    }

    Session get(ConnectionSpec spec, Settings settings) {
        Session session = sessions.get(spec.id());
        if (session == null) {
            session = connector(spec, settings).open(settings.text(Key.TIME_ZONE), around, around);
            sessions.put(spec.id(), session);
        }
        return session;
    }

    /** It keeps any password that was asked for. */
    Connector connector(ConnectionSpec spec, Settings settings) {
        return connectors.computeIfAbsent(spec.id(), id -> new Connector(address(spec), new Drivers(jars(settings))));
    }

    private Address address(ConnectionSpec spec) {
        if (spec.url().equals("demo")) {
            demo = demo != null ? demo : around.demo();
            return demo;
        }
        return Address.parse(spec.url()).as(spec.user(), spec.password(), around.environment());
    }

    /** Those that were named, and those in the folder drivers/ of the working folder and of the installation. */
    private static List<Path> jars(Settings settings) {
        List<Path> jars = new ArrayList<>(
                settings.list(Key.DRIVER_JAR).stream().map(Settings::toPath).toList());
        for (String home : new LinkedHashSet<>(List.of("", System.getProperty("callpipe.home", "")))) {
            Path folder = Path.of(home, "drivers");
            if (Files.isDirectory(folder)) {
                try (Stream<Path> files = Files.list(folder)) {
                    files.filter(file -> Words.lower(file.toString()).endsWith(".jar"))
                            .sorted()
                            .forEach(jars::add);
                } catch (IOException e) {
                    throw Problem.refused("Cannot list the drivers: " + Words.cause(e) + ".");
                }
            }
        }
        return jars;
    }

    @Override
    public void close() {
        sessions.values().forEach(Session::close);
        sessions.clear();
    }
}
