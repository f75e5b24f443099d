package io.github.callpipe;

import io.github.callpipe.internal.connection.Address;
import io.github.callpipe.internal.connection.Connector;
import io.github.callpipe.internal.connection.Drivers;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A database that Callpipe connects to by itself. Unlike with a data source, it can then tell a frozen connection from a
 * long call, and sets the driver's options as it needs them. Each method gives a new object.
 */
public final class Database {
    private final Address address;
    private final List<Path> jars;
    private final Function<String, @Nullable String> prompt;

    private Database(Address address, List<Path> jars, Function<String, @Nullable String> prompt) {
        this.address = address;
        this.jars = jars;
        this.prompt = prompt;
    }

    /** @param url such as {@code postgresql://user@host:port/db}, or any that starts with {@code jdbc:} */
    public static Database at(String url) {
        return new Database(Address.parse(url), List.of(), question -> null);
    }

    public Database user(String user) {
        return new Database(address.withUser(user), jars, prompt);
    }

    public Database password(String password) {
        return new Database(address.withPassword(password), jars, prompt);
    }

    /** Applies unless there is a password already, as in the URL. */
    public Database defaultPassword(@Nullable String password) {
        return password == null || address.hasPassword() ? this : password(password);
    }

    /** @param asking gives the password, or null, when the server wants one that was not given; it gets a question to show */
    public Database prompt(Function<String, @Nullable String> asking) {
        return new Database(address, jars, asking);
    }

    /** JDBC drivers, besides those on the class path. */
    public Database drivers(List<Path> files) {
        return new Database(address, List.copyOf(files), prompt);
    }

    Connector connector() {
        return new Connector(address, new Drivers(jars), prompt);
    }

    /** Without the password. */
    @Override
    public String toString() {
        return address.toString();
    }
}
