package io.github.callpipe.internal.connection;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.dialect.ConnectionSupport;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.message.ExceptionCauses;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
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

    private final DriverLoader driverLoader;
    private volatile DatabaseAddress databaseAddress;

    private final Function<String, @Nullable String> passwordPrompt;

    /**
     * @param passwordPrompt shows a question to the user and returns the password, or returns null if there is nobody to
     *     ask
     */
    public Connector(
            DatabaseAddress databaseAddress,
            DriverLoader driverLoader,
            Function<String, @Nullable String> passwordPrompt) {
        this.passwordPrompt = passwordPrompt;
        this.databaseAddress = databaseAddress;
        this.driverLoader = driverLoader;
    }

    /**
     * Connects, and prompts for a password if the server requires one and none was supplied. The password is kept for
     * later connections.
     */
    public JobConnection open(JobConnection.ConnectionOptions options) {
        try {
            return JobConnection.ofOwnedConnection(connectOrPromptForPassword(), this::connect, options);
        } catch (SQLException e) {
            throw JobErrors.failed(
                    MessageText.of("Cannot connect to " + databaseAddress + ": ", explainConnectFailure(e)), e);
        }
    }

    private Connection connectOrPromptForPassword() throws SQLException {
        try {
            return connect();
        } catch (SQLException e) {
            boolean ask = !databaseAddress.hasPassword()
                    && databaseAddress.dialect().connections().isPasswordError(e);
            String password = ask ? passwordPrompt.apply("Password for " + databaseAddress + ": ") : null;
            if (password == null) {
                throw e;
            }
            databaseAddress = databaseAddress.withPassword(password);
            return connect();
        }
    }

    private Connection connect() throws SQLException {
        Properties properties = new Properties();
        Driver driver = driverLoader.find(databaseAddress);
        databaseAddress.dialect().connections().defaultDriverProperties(driver).forEach((key, value) -> {
            if (!Words.lower(databaseAddress.url()).contains(Words.lower(key) + "=")) {
                properties.setProperty(key, value);
            }
        });
        if (databaseAddress.user() != null) {
            properties.setProperty("user", databaseAddress.user());
        }
        if (databaseAddress.password() != null) {
            properties.setProperty("password", databaseAddress.password());
        }

        try {
            return driver.connect(databaseAddress.url(), properties);
        } catch (RuntimeException e) {
            throw new SQLException(Words.messageOf(e), "08001", e);
        }
    }

    private MessageText explainConnectFailure(SQLException error) {
        ConnectionSupport connectionSupport = databaseAddress.dialect().connections();
        Failure failure = databaseAddress.dialect().transactions().toFailure(error);
        String words = failure.message();
        String advice = connectionSupport.connectAdvice(error);
        if (ExceptionCauses.hasCause(error, UnknownHostException.class)) {
            words = "the host is unknown";
            advice = "Check the host's name in the URL.";
        } else if (ExceptionCauses.hasCause(error, ConnectException.class)) {
            words = "connection refused";
            advice = "Check the host and the port, and that the server is running.";
        } else if (connectionSupport.isPasswordError(error)) {
            advice = "Check the user and the password.";
        }
        return MessageText.of(
                Secrets.hide(words.strip()) + " (SQLSTATE " + failure.sqlState() + ")\n"
                        + requireNonNullElse(advice, "Check the URL, and that the server can be reached from here."),
                connectionSupport.isPasswordError(error)
                        ? List.of(Setting.PASSWORD.set("supply the password"))
                        : List.of());
    }
}
