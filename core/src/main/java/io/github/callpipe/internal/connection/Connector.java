package io.github.callpipe.internal.connection;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.Connections;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.shared.Causes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Secrets;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Opens connections to one database. */
public final class Connector {

    private final Drivers drivers;
    private volatile Address address;

    private final Function<String, @Nullable String> prompt;

    /**
     * @param prompt shows a question to the user and returns the password, or returns null if there is nobody to
     *     ask
     */
    public Connector(Address address, Drivers drivers, Function<String, @Nullable String> prompt) {
        this.prompt = prompt;
        this.address = address;
        this.drivers = drivers;
    }

    /**
     * Connects, and prompts for a password if the server requires one and none was supplied. The password is kept for
     * later connections.
     */
    public JobConnection open(JobConnection.Options options) {
        try {
            return JobConnection.owning(connectOrAsk(), this::connect, options);
        } catch (SQLException e) {
            throw Problem.failed(Text.of("Cannot connect to " + address + ": ", reason(e)), e);
        }
    }

    private Connection connectOrAsk() throws SQLException {
        try {
            return connect();
        } catch (SQLException e) {
            boolean ask =
                    !address.hasPassword() && address.dialect().connections().lacksPassword(e);
            String password = ask ? prompt.apply("Password for " + address + ": ") : null;
            if (password == null) {
                throw e;
            }
            address = address.withPassword(password);
            return connect();
        }
    }

    private Connection connect() throws SQLException {
        Properties properties = new Properties();
        Driver driver = drivers.find(address);
        address.dialect().connections().defaults(driver).forEach((key, value) -> {
            if (!Words.lower(address.url()).contains(Words.lower(key) + "=")) {
                properties.setProperty(key, value);
            }
        });
        if (address.user() != null) {
            properties.setProperty("user", address.user());
        }
        if (address.password() != null) {
            properties.setProperty("password", address.password());
        }

        try {
            return driver.connect(address.url(), properties);
        } catch (RuntimeException e) {
            throw new SQLException(Words.cause(e), "08001", e);
        }
    }

    private Text reason(SQLException error) {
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
            advice = "Check the user and the password.";
        }
        return Text.of(
                Secrets.hide(words.strip()) + " (SQLSTATE " + failure.sqlState() + ")\n"
                        + requireNonNullElse(advice, "Check the URL, and that the server can be reached from here."),
                connections.lacksPassword(error) ? List.of(Setting.PASSWORD.set("supply the password")) : List.of());
    }
}
