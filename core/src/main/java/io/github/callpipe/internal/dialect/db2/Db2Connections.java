package io.github.callpipe.internal.dialect.db2;

import io.github.callpipe.internal.dialect.jdbc.JdbcConnections;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Builds Db2 URLs and logins. The driver raises 42815 before it connects if the user or the password is missing, if
 * either is passed both in the URL and separately, or if an option does not end with a semicolon.
 */
final class Db2Connections extends JdbcConnections {
    private static final Pattern WITH_OPTIONS = Pattern.compile("(?s)(jdbc:db2://[^/]*/[^:;]*)[:;](.*)");

    // These are the driver's own error numbers, which appear in its messages in every language.
    private static final String EMPTY_PASSWORD = "[11233]";
    private static final String NO_USER = "[11234]";
    private static final String NO_PASSWORD = "[11235]";

    Db2Connections() {
        super("db2", "com.ibm.db2:jcc");
    }

    @Override
    public String driverUrl(DatabaseLocation place) {
        String options = place.options().entrySet().stream()
                .map(option -> option.getKey() + "=" + option.getValue() + ";")
                .collect(Collectors.joining());
        return url("jdbc:db2://" + place.host() + "/" + place.database(), options);
    }

    @Override
    public JdbcLogin extractLogin(String url) {
        Matcher parts = WITH_OPTIONS.matcher(url);
        if (!parts.matches()) {
            return super.extractLogin(url);
        }
        String user = null;
        String password = null;
        StringBuilder options = new StringBuilder();
        for (String option : parts.group(2).split(";", -1)) {
            if (option.startsWith("user=")) {
                user = option.substring("user=".length());
            } else if (option.startsWith("password=")) {
                password = option.substring("password=".length());
            } else if (!option.isEmpty()) {
                options.append(option).append(';');
            }
        }
        return new JdbcLogin(url(parts.group(1), options.toString()), user, password);
    }

    private static String url(String place, String options) {
        return options.isEmpty() ? place : place + ":" + options;
    }

    /** Without these properties, an error carries only its code, and a timestamp's text is not ISO 8601. */
    @Override
    public Map<String, String> defaultDriverProperties(Driver driver) {
        return Map.of("retrieveMessagesFromServerOnGetMessage", "true", "timestampFormat", "5");
    }

    @Override
    public boolean isPasswordError(SQLException error) {
        String message = String.valueOf(error.getMessage());
        return message.contains(NO_PASSWORD) || message.contains(EMPTY_PASSWORD) || super.isPasswordError(error);
    }

    @Override
    public @Nullable String connectAdvice(SQLException error) {
        return String.valueOf(error.getMessage()).contains(NO_USER) ? "Name the user: db2://user@host:port/db" : null;
    }
}
