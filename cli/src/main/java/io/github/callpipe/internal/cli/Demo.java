package io.github.callpipe.internal.cli;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Resources;
import io.github.callpipe.internal.connect.Address;
import io.github.callpipe.internal.connect.Connector;
import io.github.callpipe.internal.connect.Drivers;
import io.github.callpipe.internal.dialect.Failure;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** A small shop in memory, made anew for each run. */
final class Demo {
    private Demo() {}

    static Address create() {
        Address address = Address.parse("jdbc:hsqldb:mem:demo" + System.nanoTime())
                .withUser("SA")
                .withPassword("");
        try (Connection connection = new Connector(address, new Drivers(List.of())).connect();
                Statement statement = connection.createStatement()) {
            // HSQLDB's driver takes several statements at once only if none refers to what another makes.
            for (String sql : Resources.text(Demo.class, "demo.sql").split("\n\n", -1)) {
                statement.execute(sql);
            }
        } catch (SQLException e) {
            throw Problem.failed(
                    "Cannot make the demo database: " + Failure.of(e).describe(), e);
        }
        return address;
    }
}
