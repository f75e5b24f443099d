package io.github.callpipe;

import io.github.callpipe.internal.connection.Address;
import io.github.callpipe.internal.connection.Connector;
import io.github.callpipe.internal.connection.Drivers;
import java.nio.file.Path;
import java.sql.Driver;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A database that Callpipe connects to by itself. Unlike with a data source, it can then tell a frozen connection from a
 * long call, and sets the driver's options as it needs them. Each method gives a new object.
 */
public final class Database {
    private final Address address;
    private final Map<String, String> environment;
    private final Supplier<Drivers> drivers;
    private final Function<String, @Nullable String> prompt;

    private Database(
            Address address,
            Map<String, String> environment,
            Supplier<Drivers> drivers,
            Function<String, @Nullable String> prompt) {
        this.address = address;
        this.environment = environment;
        this.drivers = drivers;
        this.prompt = prompt;
    }

    /**
     * For PostgreSQL, variables such as {@code PGHOST} and {@code PGSSLMODE} fill in what the URL leaves open.
     *
     * @param url such as {@code postgresql://user@host:port/db}, or any that starts with {@code jdbc:}
     */
    public static Database at(String url) {
        return at(url, System.getenv());
    }

    /** As {@link #at(String)}, with these variables in place of those of the process. */
    public static Database at(String url, Map<String, String> environment) {
        return new Database(
                Address.parse(url), Map.copyOf(environment), () -> new Drivers(List.of()), question -> null);
    }

    /** The URL for the database that variables such as {@code PGHOST} and {@code PGDATABASE} name, or null if none is set. */
    public static @Nullable String urlFrom(Map<String, String> environment) {
        return Address.namedBy(environment);
    }

    public Database user(String user) {
        return new Database(address.withUser(user), environment, drivers, prompt);
    }

    public Database password(String password) {
        return new Database(address.withPassword(password), environment, drivers, prompt);
    }

    /** Applies unless there is a password already, as in the URL. */
    public Database defaultPassword(@Nullable String password) {
        return password == null || address.hasPassword() ? this : password(password);
    }

    /** @param asking gives the password, or null, when the server wants one that was not given; it gets a question to show */
    public Database prompt(Function<String, @Nullable String> asking) {
        return new Database(address, environment, drivers, asking);
    }

    /** JDBC drivers, besides those on the class path. */
    public Database drivers(List<Path> files) {
        List<Path> jars = List.copyOf(files);
        return new Database(address, environment, () -> new Drivers(jars), prompt);
    }

    /** The one to connect with, for a driver that Callpipe's class loader cannot see. It takes the place of {@link #drivers}. */
    public Database driver(Driver driver) {
        return new Database(address, environment, () -> new Drivers(driver), prompt);
    }

    Connector connector() {
        return new Connector(address.completedBy(environment), drivers.get(), prompt);
    }

    /** Without the password. */
    @Override
    public String toString() {
        return address.toString();
    }
}
