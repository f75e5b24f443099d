package io.github.callpipe.internal.dialect;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Message;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import java.io.IOException;
import java.sql.Driver;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How to reach this kind of database, and what a connection to it needs. */
public interface Connections {
    Message UNREADABLE_ZONE = Text.of(
            "The server's time zone cannot be read by this user, so the connection uses UTC.",
            Setting.TIME_ZONE.set("set another"));

    /** The driver's scheme for a scheme that a user wrote, or null if that is not this database's. */
    default @Nullable String driverScheme(String scheme) {
        return null;
    }

    /** Whether its JDBC URLs read {@code //host:port/db?option=value}, so that a user and a password may stand in them. */
    default boolean hasPlainUrls() {
        return true;
    }

    /** Where the driver's URLs are not plain: its URL for a place that was written plainly; null if there is none. */
    default @Nullable String driverUrl(Place place) {
        return null;
    }

    /**
     * @param host with its port, if one was given
     * @param database may be empty
     */
    record Place(String host, String database, Map<String, String> options) {}

    /** A URL in the driver's own form, as the driver needs it if the password is to be given apart. */
    default Login login(String url) {
        return new Login(url, null, null);
    }

    record Login(
            String url, @Nullable String user, @Nullable String password) {}

    /** What stands in a plain URL that names no host. */
    default String defaultHost() {
        return "localhost";
    }

    /** Fills in what the URL leaves open, from the variables that the database's own client reads. */
    default Login complete(Login given, Map<String, String> environment) {
        return given;
    }

    /** The URL of the database that those variables name by themselves, or null. */
    default @Nullable String namedBy(Map<String, String> environment) {
        return null;
    }

    /** The Maven coordinates, without a version, of the driver for URLs of this scheme; null if they are not known. */
    default @Nullable String artifact(String scheme) {
        return null;
    }

    /** The driver's class, where that spares the search through all jars. */
    default @Nullable String driverClass() {
        return null;
    }

    /** Driver properties that apply unless the URL says otherwise. */
    default Map<String, String> defaults(Driver driver) {
        return Map.of();
    }

    /** Whether the server turned the connection down for a missing or wrong password. */
    default boolean lacksPassword(SQLException error) {
        return String.valueOf(error.getSQLState()).startsWith("28");
    }

    /** What to try after this failure to connect, where the database's own words do not say. */
    default @Nullable String advice(SQLException error) {
        return null;
    }

    /**
     * Gives the connection the time zone that the job must run in.
     *
     * @param zone the user's choice, or null for the database's
     * @return what puts the old zone back
     */
    default Link.Work setZone(Link link, @Nullable String zone, Notes notes) throws SQLException {
        if (zone != null) {
            throw Problem.refused("Callpipe does not know how to set ", Setting.TIME_ZONE, " on this database.");
        }
        return () -> {};
    }

    /** The zone as a fixed offset, such as +02:00 or UTC+2, with east as plus; null if it is a region's name. */
    static @Nullable ZoneOffset offset(String zone) {
        Matcher offset = Pattern.compile("(?i)(?:UTC|GMT|Z)?(?:([+-])([01]?\\d)(?::?([0-5]\\d))?)?")
                .matcher(zone);
        if (zone.isEmpty() || !offset.matches()) {
            return null;
        }
        int minutes = 60 * Integer.parseInt(requireNonNullElse(offset.group(2), "0"))
                + Integer.parseInt(requireNonNullElse(offset.group(3), "0"));
        if (minutes > ZoneOffset.MAX.getTotalSeconds() / 60) {
            throw unknownZone(zone, "");
        }
        return ZoneOffset.ofTotalSeconds(("-".equals(offset.group(1)) ? -60 : 60) * minutes);
    }

    static CallpipeException unknownZone(String zone, String advice) {
        return Problem.refused(
                "The database knows no time zone " + Words.quoted(zone) + ". Give ",
                Setting.TIME_ZONE,
                " a name such as Europe/Berlin, or an offset such as +02:00." + advice);
    }

    /** From now on the database refuses writes, where it can. */
    default void readOnly(Link link) throws SQLException {
        link.connection().setReadOnly(true);
    }

    /**
     * Sends the guards in the round trip of each call, until they are replaced. Where one fails, no call is made.
     *
     * @return false if that cannot be done
     */
    default boolean guard(Link link, List<String> guards) throws SQLException {
        return false;
    }

    /** As {@link #reset}, but quicker: the connection stays ready for jobs. False where that cannot be done now. */
    default boolean wipe(Link link) throws SQLException {
        return false;
    }

    /** Puts all that a connection remembers back as it was when it opened. False where only a new connection is sure to be so. */
    default boolean reset(Link link) throws SQLException {
        return false;
    }

    /**
     * Readies any connection for jobs, and finds out whether it goes through a pooler.
     *
     * @return what puts it back as it was
     */
    default Link.Work prepare(Link link) throws SQLException {
        return () -> {};
    }

    /** Null where no driver is known to tell which of the server's sessions it is on. */
    default Link.@Nullable SessionReader sessions() {
        return null;
    }

    /** Readies a connection that Callpipe opened itself for being watched and dropped. */
    default Presence watch(Link link) throws SQLException {
        return other -> true;
    }

    /** How one connection looks from another. */
    interface Presence {
        /** False if the server has finished, or never got, what the watched connection waits for. */
        boolean isWorking(Link other) throws SQLException;

        /** Closes the watched connection's socket, where the driver's abort might not. */
        default void cut() throws IOException {}

        /** Ends the watched connection on the server, so that its locks go. */
        default void end(Link other) throws SQLException {}
    }
}
