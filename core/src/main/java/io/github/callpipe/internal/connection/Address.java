package io.github.callpipe.internal.connection;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Dialect;
import io.github.callpipe.internal.dialect.Dialects;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Secrets;
import io.github.callpipe.internal.shared.Words;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The location of a database, and the credentials to connect with.
 *
 * @param url the JDBC URL that is passed to the driver
 * @param dialect the dialect that recognises the URL's scheme, or else the generic dialect
 */
public record Address(
        String url, @Nullable String user, @Nullable String password, Dialect dialect) {
    private static final Pattern SCHEME = Pattern.compile("(?s)(jdbc:)?([A-Za-z][\\w+-]*):(.*)");
    private static final Pattern PLACE = Pattern.compile(
            "(?s)([\\w.,\\[\\]%\\\\-]|:(?=[\\da-fA-F:]*[\\],]|\\d+(?:[/?]|$)))*+(/[^@?]*)?(\\?[\\w.]+=.*|\\?)?");
    private static final Pattern DRIVERS_FORM = Pattern.compile("//[\\w.\\\\-]*(:\\d+)?;");
    private static final Pattern PASSWORD = Pattern.compile("(?i)(?<=[?&])password=([^&]*)&?");

    public static Address parse(String written) {
        Matcher parts = SCHEME.matcher(written.strip());
        if (!parts.matches()) {
            throw unknown(written);
        }
        for (Dialect dialect : Dialects.all()) {
            String scheme = dialect.connections().driverScheme(Words.lower(parts.group(2)));
            String rest = parts.group(3);
            boolean isDrivers =
                    parts.group(1) != null || DRIVERS_FORM.matcher(rest).lookingAt();
            if (scheme != null
                    && rest.startsWith("//")
                    && (dialect.connections().hasPlainUrls() || !isDrivers)) {
                return server(written, scheme, rest.substring(2), dialect);
            } else if (isDrivers && (scheme != null || dialect.handles(""))) {
                Connections.Login login = dialect.connections()
                        .login("jdbc:" + (parts.group(1) != null || scheme == null ? parts.group(2) : scheme) + ":"
                                + rest);
                return new Address(login.url(), login.user(), login.password(), dialect);
            }
        }
        throw unknown(written);
    }

    /**
     * People paste passwords without escaping them, so the credentials end at the first @ that is followed by a valid
     * host.
     */
    private static Address server(String written, String scheme, String rest, Dialect dialect) {
        int at = -1;
        while (!PLACE.matcher(rest).region(at + 1, rest.length()).matches() && rest.indexOf('@', at + 1) >= 0) {
            at = rest.indexOf('@', at + 1);
        }
        String[] who = at <= 0 ? new String[0] : rest.substring(0, at).split(":", 2);
        String place = rest.substring(at + 1);
        String password = who.length > 1 ? decoded(who[1]) : null;
        Matcher inQuery = PASSWORD.matcher(place);
        if (inQuery.find()) {
            password = decoded(inQuery.group(1));
            place = inQuery.replaceFirst("").replaceFirst("[?&]$", "");
        }
        Connections connections = dialect.connections();
        place = place.replaceFirst("^([^/?]*)(?=\\?|$)", "$1/").replaceFirst("^(?=[:/])", connections.defaultHost());
        String url =
                connections.hasPlainUrls() ? "jdbc:" + scheme + "://" + place : connections.driverUrl(place(place));
        if (url == null) {
            throw unknown(written);
        }
        return new Address(url, who.length > 0 && !who[0].isEmpty() ? decoded(who[0]) : null, password, dialect);
    }

    /** Semicolons are accepted between options too, because people who know the driver's own URL syntax write them. */
    private static Connections.Place place(String written) {
        String[] parts = written.replaceFirst("(;[^/]*)/$", "$1").split("[?&;]", -1);
        Map<String, String> options = new LinkedHashMap<>();
        Stream.of(parts).skip(1).filter(option -> !option.isEmpty()).forEach(option -> {
            String[] pair = option.split("=", 2);
            options.put(pair[0], pair.length > 1 ? decoded(pair[1]) : "");
        });
        String[] path = parts[0].split("/", 2);
        return new Connections.Place(decoded(path[0]), path.length > 1 ? decoded(path[1]) : "", options);
    }

    private static String decoded(String text) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
        } catch (IllegalArgumentException e) {
            // A % that starts no valid escape is taken literally.
            return text;
        }
    }

    private static CallpipeException unknown(String written) {
        return Problem.refused(Words.quoted(Secrets.hideInAddress(written)) + " names no database. Write"
                + " postgresql://user@host:port/db, mariadb://user@host:port/db, or a jdbc: URL.");
    }

    /** Returns the URL that the environment variables alone define, or null if they define none. */
    public static @Nullable String namedBy(Map<String, String> environment) {
        return Dialects.all().stream()
                .flatMap(dialect -> Stream.ofNullable(dialect.connections().namedBy(environment)))
                .findFirst()
                .orElse(null);
    }

    public Address completedBy(Map<String, String> environment) {
        Connections.Login login =
                dialect.connections().complete(new Connections.Login(url, user, password), environment);
        return new Address(login.url(), login.user(), login.password(), dialect);
    }

    public Address withUser(String newUser) {
        return new Address(url, newUser, password, dialect);
    }

    public Address withPassword(String newPassword) {
        return new Address(url, user, newPassword, dialect);
    }

    /**
     * Returns whether a password was supplied, either separately or in a part of the URL that only the driver parses.
     */
    public boolean hasPassword() {
        return password != null || !Secrets.hide(url).equals(url);
    }

    /** Returns the address without the password. */
    @Override
    public String toString() {
        return Secrets.hide(url)
                .replaceFirst("^jdbc:(?=\\w+://)", "")
                .replaceFirst("://", user == null ? "://" : Matcher.quoteReplacement("://" + user + "@"));
    }
}
