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
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.stream.Stream;

/** Connects to the database that settings name. */
public final class Databases {
    private Databases() {}

    public static Session open(Settings settings, Surroundings around) {
        String db = settings.text(Key.DB, around.environment().getOrDefault("CALLPIPE_DB", ""));
        if (db.isBlank()) {
            throw Problem.refused(
                    "Which database? Give --db postgresql://user@host:port/db, or set $CALLPIPE_DB. To try Callpipe, give --db demo.");
        }
        Address address = db.equals("demo") ? around.demo() : Address.parse(db);
        String password = around.environment().get("CALLPIPE_PASSWORD");
        if (password != null && !address.hasPassword()) {
            address = address.withPassword(password);
        }
        return new Connector(address, new Drivers(jars(settings))).open(settings.text(Key.TIME_ZONE), around, around);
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
}
