package io.github.callpipe.internal.hop;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;

/**
 * Loads the variables that come from outside a pipeline: Kettle's properties, Hop's configuration, and the environments
 * that the user names.
 */
record ExternalVariables(PipelineImporter.PipelineImportOptions setting, HopProject project) {
    /**
     * Merges the variables in this order, with later sources winning: Kettle's or Hop's own file, the project, and then
     * each environment.
     */
    Map<String, String> variables(boolean isKettle) {
        Map<String, String> system = setting.systemEnvironment();
        Map<String, String> values = new HashMap<>();
        String home = system.getOrDefault("KETTLE_HOME", system.get("HOME"));
        if (isKettle && home != null && Files.isRegularFile(Path.of(home, ".kettle", "kettle.properties"))) {
            values.putAll(read(Path.of(home, ".kettle", "kettle.properties")));
        }
        Map<?, ?> hop = isKettle ? Map.of() : hopConfig();
        values.putAll(HopProject.variables(hop));
        values.putAll(project.variables());
        Map<?, ?> projects = hop.get("projectsConfig") instanceof Map<?, ?> given ? given : Map.of();
        List<String> named = setting.hopEnvironments().isEmpty()
                        && projects.get("defaultEnvironment") instanceof String usual
                        && !usual.isEmpty()
                ? List.of(usual)
                : setting.hopEnvironments();
        for (String name : named) {
            for (Path file : files(name, projects, values)) {
                values.putAll(read(file));
            }
        }
        return values;
    }

    private Map<?, ?> hopConfig() {
        String folder = setting.systemEnvironment().get("HOP_CONFIG_FOLDER");
        Path file = (folder == null ? project.home() : Path.of(folder)).resolve("hop-config.json");
        return Files.isRegularFile(file) ? HopProject.readJsonObject(file) : Map.of();
    }

    private List<Path> files(String name, Map<?, ?> projects, Map<String, String> values) {
        List<?> known = projects.get("lifecycleEnvironments") instanceof List<?> given ? given : List.of();
        for (Object item : known) {
            if (item instanceof Map<?, ?> environment
                    && name.equals(environment.get("name"))
                    && environment.get("configurationFiles") instanceof List<?> files) {
                PipelineVariables pipelineVariables = new PipelineVariables(values, setting);
                return files.stream()
                        .map(file -> project.home().resolve(pipelineVariables.substitute(Objects.toString(file))))
                        .toList();
            }
        }
        JobErrors.require(
                Files.isRegularFile(Path.of(name)),
                "There is no file " + Words.quoted(name)
                        + ", and no environment of that name in the hop-config.json of $HOP_CONFIG_FOLDER or of the project.");
        return List.of(Path.of(name));
    }

    private static Map<String, String> read(Path file) {
        if (Words.lower(file.toString()).endsWith(".json")) {
            return HopProject.variables(HopProject.readJsonObject(file));
        }
        try (InputStream in = Files.newInputStream(file)) {
            Properties properties = new Properties();
            properties.load(in);
            Map<String, String> values = new HashMap<>();
            properties.stringPropertyNames().forEach(name -> values.put(name, properties.getProperty(name)));
            return values;
        } catch (IOException | IllegalArgumentException e) {
            throw JobErrors.refused("Cannot read " + file + ": " + Words.messageOf(e) + ".");
        }
    }
}
