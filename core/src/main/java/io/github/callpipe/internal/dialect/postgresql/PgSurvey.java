package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.shared.Words;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the session state that any SQL in the database might leave on a connection, which must be cleaned up in a dry
 * run or behind a pooler. There is no telling which SQL a call will reach, so all of it counts. The text is matched as
 * it stands, including its comments and the SQL inside its strings.
 */
final class PgSurvey {
    private static final String NAME = "([\\w$.]+)";
    private static final String LITERAL = "\\s*\\(\\s*E?'+" + NAME + "'+(?:::text)?\\s*[,)]";
    private static final Pattern SETS = pattern("\\bset_config" + LITERAL
            + "|\\bset\\s+(?:local|session)\\s+([\\w$.\"]+)|\\bset\\s+([\\w$\"]+\\.[\\w$.\"]+)");
    private static final Pattern READS = pattern("\\bcurrent_setting" + LITERAL + "|\\bshow\\s+([\\w$.\"]+)");
    private static final String FOR_SESSION = "[^;]*?,\\s*'*false'*\\s*\\)";
    private static final Pattern EMPTIED = pattern("\\bon\\s+commit\\s+delete\\b");

    /**
     * One piece of SQL to scan.
     *
     * @param label the name by which a message refers to the SQL
     */
    record Source(String label, String sql) {}

    private final List<Source> sources;

    PgSurvey(List<Source> sources) {
        this.sources = sources;
    }

    static PgSurvey of(Link link) throws SQLException {
        return link.learn(
                PgSurvey.class,
                () -> link.remember(
                        PgSurvey.class,
                        () -> new PgSurvey(link.query(
                                PostgresDialect.sql("survey.sql"),
                                row -> new Source(row.getString(1), row.getString(2))))));
    }

    private static Pattern pattern(String regex) {
        return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
    }

    /**
     * Returns the settings that some SQL sets by name, and the custom settings that some SQL reads. The server does not
     * list custom settings.
     */
    Set<String> settings() {
        Set<String> names = new TreeSet<>();
        for (Source source : sources) {
            names(SETS, source.sql()).forEach(names::add);
            names(READS, source.sql()).filter(name -> name.contains(".")).forEach(names::add);
        }
        return names;
    }

    private static Stream<String> names(Pattern pattern, String sql) {
        return pattern.matcher(sql)
                .results()
                .flatMap(found -> IntStream.rangeClosed(1, found.groupCount()).mapToObj(found::group))
                .filter(Objects::nonNull)
                .map(name -> Words.lower(name).replace("\"", ""))
                .map(name -> name.equals("time") ? "timezone" : name)
                .filter(name -> !name.startsWith("callpipe."));
    }

    /** Returns whether some SQL creates a temporary table that each commit empties. */
    boolean emptiesTablesAtCommit() {
        return first(EMPTIED) != null;
    }

    /** Returns whether some SQL sets this setting for the session, and none sets it for the transaction. */
    boolean setsOnlyForSession(String setting) {
        String name = Pattern.quote(setting);
        String call = "\\bset_config\\s*\\(\\s*'+" + name + "'";
        return first(pattern(call + FOR_SESSION + "|\\bset\\s+(session\\s+)?" + name + "\\b")) != null
                && first(pattern(call + "(?!" + FOR_SESSION + ")|\\bset\\s+local\\s+" + name + "\\b")) == null;
    }

    /**
     * Returns whether some SQL creates a table of this name with the given ON COMMIT action. The catalog does not
     * record that clause.
     */
    boolean makes(String table, String onCommit) {
        return first(pattern("(?<![\\w$])" + Pattern.quote(table) + "(?![\\w$])[^;]*\\bon\\s+commit\\s+" + onCommit))
                != null;
    }

    private @Nullable String first(Pattern pattern) {
        return sources.stream()
                .filter(source -> pattern.matcher(source.sql()).find())
                .map(Source::label)
                .findFirst()
                .orElse(null);
    }
}
