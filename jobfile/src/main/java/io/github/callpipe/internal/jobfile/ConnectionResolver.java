package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.jobfile.template.MissingFromEnvironment;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Resolves a connection's name or URL, using the job's connections and the connections.yaml files. Templates are
 * rendered only for connections that are used.
 */
final class ConnectionResolver {
    private static final String FILE = "connections.yaml";

    private final YamlNode jobConnections;
    private final TemplateRenderer templateRenderer;
    private final JobProblems jobProblems;
    private final Map<String, String> environment;
    private final Map<String, ConnectionSpec> resolvedByName = new HashMap<>();

    ConnectionResolver(
            YamlNode jobConnections,
            TemplateRenderer templateRenderer,
            JobProblems jobProblems,
            Map<String, String> environment) {
        this.jobConnections = jobConnections;
        this.templateRenderer = templateRenderer;
        this.jobProblems = jobProblems;
        this.environment = environment;
        jobProblems
                .expectMapping(jobConnections, "connections by name")
                .forEach((name, node) -> checkKeys(name, node, jobProblems));
    }

    private static void checkKeys(String name, YamlNode node, JobProblems file) {
        if (!(node.value() instanceof String)) {
            file.allowedMembers(node, "connection " + name, ConnectionSpec.KEYS);
            file.allowedMembers(node.get("hooks"), "hooks", JobReader.HOOKS);
            if (!node.has("url")) {
                file.add(node.line(), "Connection " + name + " has no url.");
            }
        }
    }

    /**
     * Returns the connection for a name or URL.
     *
     * @throws CallpipeException if no connection has that name
     */
    ConnectionSpec get(String db) {
        ConnectionSpec known = resolvedByName.get(db);
        if (known == null) {
            known = find(db);
            resolvedByName.put(db, known);
        }
        return known;
    }

    private ConnectionSpec find(String db) {
        if (db.isBlank()) {
            throw MissingFromEnvironment.refusal(
                    "Which database? Pass --db postgresql://user@host:port/db, or set $CALLPIPE_DB. To try Callpipe, pass --db demo.");
        } else if (jobConnections.has(db)) {
            return read(db, jobConnections.get(db), jobProblems);
        } else if (db.equals("demo") || db.contains(":")) {
            return new ConnectionSpec(
                    Secrets.removeFromAddress(db), db, null, null, Map.of(), null, YamlNode.ABSENT, jobProblems);
        }
        List<String> names = new ArrayList<>(jobConnections.members().keySet());
        for (Path file : files()) {
            JobProblems own = jobProblems.forFile(file);
            Map<String, YamlNode> book = Files.exists(file)
                    ? own.expectMapping(YamlReader.read(file, own), "connections by name")
                    : Map.of();
            if (book.containsKey(db)) {
                checkKeys(db, book.get(db), own);
                return read(db, book.get(db), own);
            }
            names.addAll(book.keySet());
        }
        throw JobErrors.refused(Words.quoted(Secrets.hideInAddress(db)) + " names no database."
                + (names.isEmpty() ? "" : " The connections are " + String.join(", ", names) + ".")
                + " Write demo, a name from " + FILE
                + ", postgresql://user@host:port/db, mariadb://user@host:port/db, or a jdbc: URL.");
    }

    private List<Path> files() {
        String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
        String folder = Stream.of("XDG_CONFIG_HOME", "APPDATA")
                .map(environment::get)
                .filter(set -> set != null && !set.isEmpty())
                .findFirst()
                .orElse(home + "/.config");
        return List.of(Path.of(FILE), Path.of(folder, "callpipe", FILE));
    }

    private ConnectionSpec read(String name, YamlNode node, JobProblems file) {
        TemplateRenderer own = templateRenderer.reportingTo(file);
        Map<String, String> schemas = new LinkedHashMap<>();
        file.expectMapping(node.get("schemas"), "schemas")
                .forEach((from, to) -> schemas.put(from, requireNonNullElse(own.renderText(to, "schemas"), from)));
        String url = own.renderText(node.value() instanceof String ? node : node.get("url"), "url");
        return new ConnectionSpec(
                name,
                requireNonNullElse(url, ""),
                own.renderText(node.get("user"), "user"),
                own.renderText(node.get("password"), "password"),
                schemas,
                own.renderText(node.get("runtime-user"), "runtime-user"),
                node.get("hooks"),
                file);
    }
}
