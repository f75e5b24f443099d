package io.github.callpipe.internal.config;

import io.github.callpipe.internal.config.template.MissingFromEnvironment;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Secrets;
import io.github.callpipe.internal.shared.Words;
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
final class ConnectionBook {
    private static final String FILE = "connections.yaml";

    private final Node ofJob;
    private final Templates templates;
    private final Findings findings;
    private final Map<String, String> environment;
    private final Map<String, ConnectionSpec> found = new HashMap<>();

    ConnectionBook(Node ofJob, Templates templates, Findings findings, Map<String, String> environment) {
        this.ofJob = ofJob;
        this.templates = templates;
        this.findings = findings;
        this.environment = environment;
        findings.mapping(ofJob, "connections by name").forEach((name, node) -> checkKeys(name, node, findings));
    }

    private static void checkKeys(String name, Node node, Findings file) {
        if (!(node.value() instanceof String)) {
            file.members(node, "connection " + name, ConnectionSpec.KEYS);
            file.members(node.get("hooks"), "hooks", JobReader.HOOKS);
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
        ConnectionSpec known = found.get(db);
        if (known == null) {
            known = find(db);
            found.put(db, known);
        }
        return known;
    }

    private ConnectionSpec find(String db) {
        if (db.isBlank()) {
            throw MissingFromEnvironment.refusal("Which database? Pass --db postgresql://user@host:port/db, or set $CALLPIPE_DB. To try Callpipe, pass --db demo.");
        } else if (ofJob.has(db)) {
            return read(db, ofJob.get(db), findings);
        } else if (db.equals("demo") || db.contains(":")) {
            return new ConnectionSpec(
                    Secrets.removeFromAddress(db), db, null, null, Map.of(), null, Node.NOTHING, findings);
        }
        List<String> names = new ArrayList<>(ofJob.members().keySet());
        for (Path file : files()) {
            Findings own = findings.in(file);
            Map<String, Node> book =
                    Files.exists(file) ? own.mapping(Yaml.read(file, own), "connections by name") : Map.of();
            if (book.containsKey(db)) {
                checkKeys(db, book.get(db), own);
                return read(db, book.get(db), own);
            }
            names.addAll(book.keySet());
        }
        throw Problem.refused(Words.quoted(Secrets.hideInAddress(db)) + " names no database."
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

    private ConnectionSpec read(String name, Node node, Findings file) {
        Templates own = templates.in(file);
        Map<String, String> schemas = new LinkedHashMap<>();
        file.mapping(node.get("schemas"), "schemas")
                .forEach((from, to) -> schemas.put(from, requireNonNullElse(own.text(to, "schemas"), from)));
        String url = own.text(node.value() instanceof String ? node : node.get("url"), "url");
        return new ConnectionSpec(
                name,
                requireNonNullElse(url, ""),
                own.text(node.get("user"), "user"),
                own.text(node.get("password"), "password"),
                schemas,
                own.text(node.get("runtime-user"), "runtime-user"),
                node.get("hooks"),
                file);
    }
}
