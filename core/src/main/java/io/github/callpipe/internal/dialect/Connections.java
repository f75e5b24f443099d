package io.github.callpipe.internal.dialect;

import io.github.callpipe.internal.Problem;
import java.sql.SQLException;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How to reach this kind of database, and what a connection to it needs. */
public interface Connections {
    /** The driver's scheme for a scheme that a user wrote, or null if that is not this database's. */
    default @Nullable String driverScheme(String scheme) {
        return null;
    }

    /** Driver properties that apply unless the URL says otherwise. */
    default Map<String, String> defaults() {
        return Map.of();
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
    default Link.Work setZone(Link link, @Nullable String zone, Consumer<String> notes) throws SQLException {
        if (zone != null) {
            throw Problem.refused("Callpipe does not know how to set --time-zone on this database.");
        }
        return () -> {};
    }

    /** Readies a connection that Callpipe opened itself for being watched and dropped. */
    default Presence watch(Link link) throws SQLException {
        return other -> true;
    }

    /** How one connection looks from another. */
    interface Presence {
        /** False if the server has finished, or never got, what the watched connection waits for. */
        boolean isWorking(Link other) throws SQLException;

        /** Ends the watched connection on the server, so that its locks go. */
        default void end(Link other) throws SQLException {}
    }
}
