package io.github.callpipe.internal.connect;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Causes;
import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.run.Observer;
import io.github.callpipe.internal.run.Session;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** Opens connections to one database. */
public final class Connector implements Session.Connector {
    /** Asks the user. Null if there is nobody to ask. */
    public interface Prompt {
        @Nullable
        String password(String question);
    }

    private final Drivers drivers;
    private volatile Address address;

    public Connector(Address address, Drivers drivers) {
        this.address = address;
        this.drivers = drivers;
    }

    /** Connects with the password that is known by now. */
    public Session open(@Nullable String zone) {
        return open(zone, question -> null, new Observer() {});
    }

    /** Connects, asking for the password if the server wants one that was not given. */
    public Session open(@Nullable String zone, Prompt prompt, Observer observer) {
        try {
            return Session.owning(connectOrAsk(prompt), this, zone, observer);
        } catch (SQLException e) {
            throw Problem.failed("Cannot connect to " + address + ": " + reason(e), e);
        }
    }

    private Connection connectOrAsk(Prompt prompt) throws SQLException {
        try {
            return connect();
        } catch (SQLException e) {
            boolean ask =
                    !address.hasPassword() && address.dialect().connections().lacksPassword(e);
            String password = ask ? prompt.password("Password for " + address + ": ") : null;
            if (password == null) {
                throw e;
            }
            address = address.withPassword(password);
            return connect();
        }
    }

    @Override
    public Connection connect() throws SQLException {
        Properties properties = new Properties();
        address.dialect().connections().defaults().forEach((key, value) -> {
            if (!address.url().contains(key + "=")) {
                properties.setProperty(key, value);
            }
        });
        if (address.user() != null) {
            properties.setProperty("user", address.user());
        }
        if (address.password() != null) {
            properties.setProperty("password", address.password());
        }
        Driver driver = drivers.find(address);
        try {
            return driver.connect(address.url(), properties);
        } catch (RuntimeException e) {
            throw new SQLException(Words.cause(e), "08001", e);
        }
    }

    private String reason(SQLException error) {
        Connections connections = address.dialect().connections();
        Failure failure = address.dialect().transactions().failure(error);
        String words = failure.message();
        String advice = connections.advice(error);
        if (Causes.has(error, UnknownHostException.class)) {
            words = "the host is unknown";
            advice = "Check the host's name in the URL.";
        } else if (Causes.has(error, ConnectException.class)) {
            words = "connection refused";
            advice = "Check the host and the port, and that the server is running.";
        } else if (connections.lacksPassword(error)) {
            advice =
                    "Check the user and the password. It comes from the URL, $CALLPIPE_PASSWORD, the driver's usual file, or a prompt on a terminal.";
        }
        return Secrets.hide(words.strip()) + " (SQLSTATE " + failure.sqlState() + ")\n"
                + requireNonNullElse(advice, "Check the URL, and that the server can be reached from here.");
    }
}
