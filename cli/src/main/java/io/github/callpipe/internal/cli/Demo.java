package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Resources;
import io.github.callpipe.internal.connect.Address;
import io.github.callpipe.internal.connect.Connector;
import io.github.callpipe.internal.connect.Drivers;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Splitter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;

/** A small shop in memory, made anew for each run. */
final class Demo {
    private Demo() {}

    static Address create() {
        Address address = Address.parse("jdbc:hsqldb:mem:demo" + System.nanoTime())
                .withUser("SA")
                .withPassword("");
        try (Connection connection = new Connector(address, new Drivers(List.of())).connect();
                Statement statement = connection.createStatement()) {
            for (Command command : Splitter.split(Resources.text(Demo.class, "demo.sql"), Set.of())) {
                statement.execute(command.text());
            }
        } catch (SQLException e) {
            throw Problem.failed(
                    "Cannot make the demo database: " + Failure.of(e).describe(), e);
        }
        return address;
    }
}
