package io.github.callpipe;

import io.github.callpipe.internal.connection.Connector;
import io.github.callpipe.internal.connection.DatabaseAddress;
import io.github.callpipe.internal.connection.DriverLoader;
import java.nio.file.Path;
import java.sql.Driver;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A database that Callpipe connects to itself. Unlike with a data source, Callpipe can then tell a frozen connection
 * from a long call, and can set the driver options that it needs. The object is immutable: each setting returns a new
 * one.
 */
public final class Database {
    private final DatabaseAddress databaseAddress;
    private final Map<String, String> environment;
    private final Supplier<DriverLoader> drivers;
    private final Function<String, @Nullable String> prompt;

    private Database(
            DatabaseAddress databaseAddress,
            Map<String, String> environment,
            Supplier<DriverLoader> drivers,
            Function<String, @Nullable String> prompt) {
        this.databaseAddress = databaseAddress;
        this.environment = environment;
        this.drivers = drivers;
        this.prompt = prompt;
    }

    /**
     * Returns the database at this URL. For PostgreSQL, environment variables such as {@code PGHOST} and
     * {@code PGSSLMODE} supply what the URL omits.
     *
     * @param url a URL such as {@code postgresql://user@host:port/db}, or any URL that starts with {@code jdbc:}
     */
    public static Database at(String url) {
        return at(url, System.getenv());
    }

    /** Works like {@link #at(String)}, but uses these variables instead of the process's environment. */
    public static Database at(String url, Map<String, String> environment) {
        return new Database(
                DatabaseAddress.parse(url),
                Map.copyOf(environment),
                () -> new DriverLoader(List.of()),
                question -> null);
    }

    /**
     * Returns the URL of the database named by variables such as {@code PGHOST} and {@code PGDATABASE}, or null if none
     * of them is set.
     */
    public static @Nullable String urlFrom(Map<String, String> environment) {
        return DatabaseAddress.urlFromEnvironment(environment);
    }

    public Database user(String user) {
        return new Database(databaseAddress.withUser(user), environment, drivers, prompt);
    }

    public Database password(String password) {
        return new Database(databaseAddress.withPassword(password), environment, drivers, prompt);
    }

    /** Sets the password unless there already is one, for example in the URL. */
    public Database defaultPassword(@Nullable String password) {
        return password == null || databaseAddress.hasPassword() ? this : password(password);
    }

    /**
     * Sets how to ask for a password when the server requires one and none was supplied.
     *
     * @param asking receives the question to show, and returns the password or null
     */
    public Database prompt(Function<String, @Nullable String> asking) {
        return new Database(databaseAddress, environment, drivers, asking);
    }

    /** Sets the files from which JDBC drivers are loaded, in addition to the drivers on the class path. */
    public Database drivers(List<Path> files) {
        List<Path> jars = List.copyOf(files);
        return new Database(databaseAddress, environment, () -> new DriverLoader(jars), prompt);
    }

    /**
     * Sets the driver to connect with, for use when Callpipe's class loader cannot see the driver. This setting
     * replaces {@link #drivers}.
     */
    public Database driver(Driver driver) {
        return new Database(databaseAddress, environment, () -> new DriverLoader(driver), prompt);
    }

    Connector connector() {
        return new Connector(databaseAddress.withEnvironmentDefaults(environment), drivers.get(), prompt);
    }

    /** Returns the database's address without the password. */
    @Override
    public String toString() {
        return databaseAddress.toString();
    }
}
