package io.github.callpipe.internal.hop;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.message.JobErrors;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** A connection as Hop's metadata or a Kettle file holds it. */
record PipelineConnection(String type, Map<String, String> values, Map<String, String> attributes) {
    /** Hop and Kettle both obfuscate passwords with this number, which is not a secret. */
    private static final String SEED = "0933910847463829827159347601486730416058";

    private static final String OBFUSCATED_PREFIX = "Encrypted ";

    /**
     * These URL formats are keyed by the database type in the pipeline's files, and have placeholders for the server
     * and the database.
     */
    private static final Map<String, String> URLS = Map.ofEntries(
            Map.entry("POSTGRESQL", "jdbc:postgresql://%s/%s"),
            Map.entry("MARIADB", "jdbc:mariadb://%s/%s"),
            Map.entry("MYSQL", "jdbc:mariadb://%s/%s"),
            Map.entry("FIREBIRD", "jdbc:firebird://%s/%s"),
            Map.entry("MSSQL", "jdbc:sqlserver://%s;databaseName=%s"),
            Map.entry("MSSQLNATIVE", "jdbc:sqlserver://%s;databaseName=%s"),
            Map.entry("DB2", "jdbc:db2://%s/%s"),
            Map.entry("NETEZZA", "jdbc:netezza://%s/%s"),
            Map.entry("EXASOL4", "jdbc:exa:%s"),
            Map.entry("SQLITE", "jdbc:sqlite:%2$s"));

    static PipelineConnection of(Map.Entry<?, ?> rdbms) {
        Map<?, ?> stored = rdbms.getValue() instanceof Map<?, ?> given ? given : Map.of();
        return new PipelineConnection(
                String.valueOf(rdbms.getKey()),
                texts(stored),
                texts(stored.get("attributes") instanceof Map<?, ?> given ? given : Map.of()));
    }

    private static Map<String, String> texts(Map<?, ?> object) {
        Map<String, String> texts = new LinkedHashMap<>();
        object.forEach((key, value) -> texts.put(String.valueOf(key), Objects.toString(value, "")));
        return texts;
    }

    static PipelineConnection of(PipelineElement inline) {
        Map<String, String> attributes = new LinkedHashMap<>();
        inline.findAll("attributes/attribute")
                .forEach(attribute -> attributes.put(attribute.text("code"), attribute.rawText("attribute")));
        return new PipelineConnection(
                inline.text("type"),
                Map.of(
                        "hostname",
                        inline.text("server"),
                        "port",
                        inline.text("port"),
                        "databaseName",
                        inline.text("database"),
                        "username",
                        inline.text("username"),
                        "password",
                        inline.rawText("password"),
                        "accessType",
                        inline.text("access"),
                        "manualUrl",
                        inline.text("type").equals("GENERIC") ? attributes.getOrDefault("CUSTOM_URL", "") : ""),
                attributes);
    }

    private String get(String key) {
        return values.getOrDefault(key, "");
    }

    String schema() {
        return attributes.getOrDefault("PREFERRED_SCHEMA_NAME", "").strip();
    }

    /** Returns the connection as the keys of a job file, without the password. */
    Map<String, Object> toJobKeys(PipelineVariables pipelineVariables) {
        if (!get("accessType").matches("|0|Native") || get("sshTunnelEnabled").matches("(?i)true|y")) {
            throw JobErrors.refused(
                    get("accessType").matches("|0|Native")
                            ? "sshTunnelEnabled is not supported"
                            : "access " + get("accessType") + " is not supported");
        }
        Map<String, Object> keys = new LinkedHashMap<>();
        keys.put(
                "url",
                pipelineVariables.toInlinedTemplate(
                        get("manualUrl").isBlank() ? url() : get("manualUrl").strip()));
        if (!get("username").isEmpty()) {
            keys.put("user", pipelineVariables.toInlinedTemplate(get("username")));
        }
        if (!attributes.getOrDefault("SQL_CONNECT", "").isBlank()) {
            keys.put(
                    "hooks",
                    Map.of(
                            "after-open",
                            pipelineVariables.toInlinedTemplate(attributes.getOrDefault("SQL_CONNECT", ""))));
        }
        return keys;
    }

    private String url() {
        String place = get("hostname") + (get("port").matches("|-1") ? "" : ":" + get("port"));
        String database = get("databaseName");
        Map<String, String> options = new LinkedHashMap<>();
        String prefix = "EXTRA_OPTION_" + type + ".";
        attributes.forEach((key, value) -> {
            if (key.startsWith(prefix) && !value.isBlank()) {
                options.put(key.substring(prefix.length()), value);
            }
        });
        if (type.equals("MARIADB") && !options.containsKey("useSSL") && !options.containsKey("useSsl")) {
            // The driver that ships with Hop does not ask for TLS, whereas Callpipe's driver demands it.
            options.putIfAbsent("sslMode", "disable");
        }
        // An Oracle database name that starts with a slash is a service name, and any other is a SID.
        String form = !type.equals("ORACLE")
                ? URLS.get(type)
                : database.startsWith("/") ? "jdbc:oracle:thin:@//%s%s" : "jdbc:oracle:thin:@%s:%s";
        if (form == null) {
            throw JobErrors.refused("the database type " + type + " needs a manual URL");
        }
        String between = form.contains(";") || !form.contains("//") || type.equals("DB2") ? ";" : "&";
        String query = options.entrySet().stream()
                .map(option -> option.getKey() + "=" + option.getValue())
                .collect(joining(between));
        return form.formatted(place, database)
                + (query.isEmpty()
                        ? ""
                        : type.equals("DB2") ? ":" + query + ";" : (between.equals("&") ? "?" : ";") + query);
    }

    boolean hasPassword() {
        return !get("password").isEmpty() && !get("password").strip().equals(OBFUSCATED_PREFIX.strip());
    }

    /** Returns the password's template if the password comes entirely from one environment variable. */
    Optional<String> passwordReference(PipelineVariables pipelineVariables) {
        return Optional.of(pipelineVariables.toInlinedTemplate(get("password")))
                .filter(template -> template.matches("\\$\\{env\\.\\w+}"));
    }

    String password(PipelineVariables pipelineVariables) {
        String stored = pipelineVariables.substitute(get("password"));
        if (stored.matches("(?s)AES2? .*")) {
            throw JobErrors.refused(
                    "its password is encrypted with AES, which needs a key of yours. Import the pipeline, and give the job the password");
        } else if (!stored.startsWith(OBFUSCATED_PREFIX)) {
            return stored;
        }
        String seed = pipelineVariables
                .find("HOP_TWO_WAY_PASSWORD_ENCODER_SEED")
                .or(() -> pipelineVariables.find("KETTLE_TWO_WAY_PASSWORD_ENCODER_SEED"))
                .orElse(SEED);
        try {
            return new String(
                    new BigInteger(stored.substring(OBFUSCATED_PREFIX.length()).strip(), 16)
                            .xor(new BigInteger(seed))
                            .toByteArray(),
                    StandardCharsets.UTF_8);
        } catch (NumberFormatException e) {
            throw JobErrors.refused("its stored password, or the seed for it, is damaged");
        }
    }
}
