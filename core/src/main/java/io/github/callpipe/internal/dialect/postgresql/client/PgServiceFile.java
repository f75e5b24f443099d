package io.github.callpipe.internal.dialect.postgresql.client;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads a service's entry from pg_service.conf. The driver can do that too, but would rank the entry below the
 * environment variables that Callpipe writes into the URL.
 */
final class PgServiceFile {
    private PgServiceFile() {}

    /** Returns a service's settings by libpq keyword, from the user's file, or else from the system's file. */
    static Map<String, String> read(String service, Map<String, String> variables) {
        String home = variables.getOrDefault("HOME", System.getProperty("user.home"));
        List<Path> files =
                new ArrayList<>(List.of(Path.of(variables.getOrDefault("PGSERVICEFILE", home + "/.pg_service.conf"))));
        if (variables.containsKey("PGSYSCONFDIR")) {
            files.add(Path.of(variables.get("PGSYSCONFDIR"), "pg_service.conf"));
        }
        for (Path file : files) {
            List<String> lines = lines(file);
            int head = lines.indexOf("[" + service + "]");
            if (head >= 0) {
                Map<String, String> settings = new HashMap<>();
                lines.stream()
                        .skip(head + 1L)
                        .takeWhile(line -> !line.startsWith("["))
                        .filter(line -> !line.startsWith("#") && line.contains("="))
                        .map(line -> line.split("=", 2))
                        .forEach(pair -> settings.putIfAbsent(pair[0].strip(), pair[1].strip()));
                return settings;
            }
        }
        throw JobErrors.refused("There is no service " + Words.quoted(service) + " in " + files.get(0) + ".");
    }

    private static List<String> lines(Path file) {
        try {
            return Files.exists(file)
                    ? Files.readAllLines(file).stream().map(String::strip).toList()
                    : List.of();
        } catch (IOException e) {
            throw JobErrors.refused("Cannot read " + file + ": " + Words.messageOf(e) + ".");
        }
    }
}
