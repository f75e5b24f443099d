package io.github.callpipe.internal.hop;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The Hop project that contains a pipeline: the nearest enclosing folder with a project's files, or else the pipeline's
 * own folder.
 */
record HopProject(Path home, Map<?, ?> config) {
    private static final String CONFIG = "project-config.json";

    static HopProject enclosing(Path folder) {
        for (Path home = folder; home != null; home = home.getParent()) {
            if (Files.isRegularFile(home.resolve(CONFIG))) {
                return new HopProject(home, readJsonObject(home.resolve(CONFIG)));
            } else if (Files.isDirectory(home.resolve("metadata/rdbms"))) {
                return new HopProject(home, Map.of());
            }
        }
        return new HopProject(folder, Map.of());
    }

    Map<String, String> variables() {
        Map<String, String> variables = variables(config.get("config") instanceof Map<?, ?> inner ? inner : Map.of());
        variables.put("PROJECT_HOME", home.toString());
        return variables;
    }

    /** Reads a {@code variables} list, which has the same form in all of Hop's configuration files. */
    static Map<String, String> variables(Map<?, ?> holder) {
        Map<String, String> variables = new HashMap<>();
        for (Object item : holder.get("variables") instanceof List<?> items ? items : List.of()) {
            if (item instanceof Map<?, ?> variable) {
                variables.put(String.valueOf(variable.get("name")), Objects.toString(variable.get("value"), ""));
            }
        }
        return variables;
    }

    /**
     * Returns the single entry under {@code rdbms} in the connection's metadata file, or empty if there is no such
     * file.
     */
    Optional<Map.Entry<?, ?>> connection(String name, PipelineVariables pipelineVariables) {
        Path folder = home.resolve(
                        pipelineVariables.substitute(Objects.toString(config.get("metadataBaseFolder"), "metadata")))
                .resolve("rdbms");
        Path file = folder.resolve(name.replaceAll("[/\\\\\\x00]", "_") + ".json");
        if (!Files.isRegularFile(file)) {
            return Optional.empty();
        }
        if (readJsonObject(file).get("rdbms") instanceof Map<?, ?> kinds && kinds.size() == 1) {
            return Optional.of(kinds.entrySet().iterator().next());
        }
        throw JobErrors.refused(file + " has no rdbms with one database in it");
    }

    static Map<?, ?> readJsonObject(Path file) {
        try {
            if (JsonText.parse(Files.readString(file).replaceFirst("^\uFEFF", "")) instanceof Map<?, ?> object) {
                return object;
            }
        } catch (IOException e) {
            throw JobErrors.refused("cannot read " + file + ": " + Words.messageOf(e));
        } catch (BadValueException e) {
            // The parser's message is dropped, because it would quote the text, which may contain a password.
        }
        throw JobErrors.refused(file + " is not a JSON object");
    }
}
