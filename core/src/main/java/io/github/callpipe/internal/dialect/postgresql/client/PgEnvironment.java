package io.github.callpipe.internal.dialect.postgresql.client;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.ConnectionSupport.JdbcLogin;
import io.github.callpipe.internal.message.JobErrors;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Completes a URL as libpq would: the URL takes precedence over a service's entry, and that entry over the environment
 * variables. The driver reads PGPASSFILE itself.
 */
public final class PgEnvironment {
    private static final Pattern URL = Pattern.compile("(?s)jdbc:postgresql:(?://([^/?]*)/?)?([^?]*)(?:\\?(.*))?");

    /** Maps each environment variable to its libpq keyword. */
    private static final Map<String, String> KEYWORD_BY_VARIABLE = Map.ofEntries(
            Map.entry("PGHOST", "host"),
            Map.entry("PGPORT", "port"),
            Map.entry("PGDATABASE", "dbname"),
            Map.entry("PGUSER", "user"),
            Map.entry("PGPASSWORD", "password"),
            Map.entry("PGOPTIONS", "options"),
            Map.entry("PGAPPNAME", "application_name"),
            Map.entry("PGCHANNELBINDING", "channel_binding"),
            Map.entry("PGSSLMODE", "sslmode"),
            Map.entry("PGSSLNEGOTIATION", "sslnegotiation"),
            Map.entry("PGSSLCERT", "sslcert"),
            Map.entry("PGSSLKEY", "sslkey"),
            Map.entry("PGSSLROOTCERT", "sslrootcert"),
            Map.entry("PGSSLCRL", "sslcrl"),
            Map.entry("PGSSLCRLDIR", "sslcrldir"),
            Map.entry("PGSSLMINPROTOCOLVERSION", "ssl_min_protocol_version"));

    /** Maps each libpq keyword that is passed to the driver to the name of the driver's option. */
    private static final Map<String, String> DRIVER_OPTION_BY_KEYWORD = new TreeMap<>(Map.of(
            "options", "options",
            "application_name", "ApplicationName",
            "channel_binding", "channelBinding",
            "sslmode", "sslmode",
            "sslnegotiation", "sslNegotiation",
            "sslcert", "sslcert",
            "sslkey", "sslkey",
            "sslpassword", "sslpassword",
            "sslrootcert", "sslrootcert"));

    private final Map<String, String> variables = new HashMap<>();

    public PgEnvironment(Map<String, String> environment) {
        variables.putAll(environment);
        variables.values().removeIf(String::isEmpty);
    }

    public boolean namesDatabase() {
        return Stream.of("PGHOST", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE")
                .anyMatch(variables::containsKey);
    }

    public JdbcLogin complete(JdbcLogin given) {
        Matcher url = URL.matcher(given.url());
        if (!url.matches()) {
            return given;
        }
        Map<String, String> options = parseQueryString(requireNonNullElse(url.group(3), ""));
        String service = options.remove("service");
        Map<String, String> settings = libpqSettings(
                service == null
                        ? variables.getOrDefault("PGSERVICE", "")
                        : URLDecoder.decode(service, StandardCharsets.UTF_8));
        addOptions(settings, options);
        String database = url.group(2).isEmpty() ? urlEncode(settings.getOrDefault("dbname", "")) : url.group(2);
        String query = options.entrySet().stream()
                .map(option -> option.getKey() + (option.getValue().isEmpty() ? "" : "=" + option.getValue()))
                .collect(joining("&"));
        return new JdbcLogin(
                "jdbc:postgresql://" + hostList(requireNonNullElse(url.group(1), ""), settings) + "/" + database
                        + (query.isEmpty() ? "" : "?" + query),
                given.user() != null || options.containsKey("user") ? given.user() : settings.get("user"),
                given.password() != null ? given.password() : settings.get("password"));
    }

    /** The values stay URL-encoded. */
    private static Map<String, String> parseQueryString(String query) {
        Map<String, String> options = new LinkedHashMap<>();
        Stream.of(query.split("&", -1))
                .filter(option -> !option.isEmpty())
                .map(option -> option.split("=", 2))
                .forEach(pair -> options.put(pair[0], pair.length > 1 ? pair[1] : ""));
        return options;
    }

    private Map<String, String> libpqSettings(String service) {
        Map<String, String> settings = new HashMap<>();
        KEYWORD_BY_VARIABLE.forEach((variable, keyword) -> {
            if (variables.containsKey(variable)) {
                settings.put(keyword, variables.get(variable));
            }
        });
        if (!service.isEmpty()) {
            settings.putAll(PgServiceFile.read(service, variables));
        }
        if (variables.containsKey("PGTZ")) {
            settings.merge(
                    "options",
                    "-c TimeZone=" + variables.get("PGTZ").replaceAll("[\\\\ ]", "\\\\$0"),
                    (options, zone) -> options + " " + zone);
        }
        return settings;
    }

    private static void addOptions(Map<String, String> settings, Map<String, String> options) {
        if (options.containsKey("ssl")) {
            settings.remove("sslmode");
        }
        if (!options.containsKey("sslrootcert") && settings.remove("sslrootcert", "system")) {
            options.putIfAbsent("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
            settings.putIfAbsent("sslmode", "verify-full");
        }
        DRIVER_OPTION_BY_KEYWORD.forEach((keyword, option) -> {
            if (settings.containsKey(keyword)) {
                options.putIfAbsent(option, urlEncode(settings.get(keyword)));
            }
        });
        // Java refuses protocols before TLS 1.2 by itself.
        settings.entrySet().removeIf(setting -> setting.getValue().matches("(?i)TLSv1(\\.[12])?"));
        for (String keyword : List.of("sslcrl", "sslcrldir", "ssl_min_protocol_version")) {
            JobErrors.require(
                    !settings.containsKey(keyword) || "disable".equals(options.get("sslmode")),
                    "The environment asks for " + keyword
                            + ", which PostgreSQL's driver cannot check. To connect without that check, unset it.");
        }
    }

    /** The driver does not support Unix sockets, so a socket's directory is replaced with localhost. */
    private static String hostList(String ofUrl, Map<String, String> settings) {
        String[] ports =
                (ofUrl.startsWith(":") ? ofUrl.substring(1) : settings.getOrDefault("port", "")).split(",", -1);
        boolean isInUrl = !ofUrl.isEmpty() && !ofUrl.startsWith(":");
        String[] hosts = (isInUrl ? ofUrl : settings.getOrDefault("host", "")).split(",", -1);
        return IntStream.range(0, hosts.length)
                .mapToObj(i -> {
                    String host = hosts[i].isEmpty() || hosts[i].matches("[/@].*")
                            ? "localhost"
                            : !isInUrl && hosts[i].contains(":") ? "[" + hosts[i] + "]" : hosts[i];
                    String port = ports[Math.min(i, ports.length - 1)];
                    return port.isEmpty() || host.matches(".*:\\d+") ? host : host + ":" + port;
                })
                .collect(joining(","));
    }

    private static String urlEncode(String value) {
        return URLEncoder.encode(value, StandardCharsets.UTF_8);
    }
}
