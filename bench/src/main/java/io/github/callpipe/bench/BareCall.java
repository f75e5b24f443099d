package io.github.callpipe.bench;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** The least that a Java program can do to make one call. */
public final class BareCall {
    private BareCall() {}

    /** @param arguments a JDBC URL */
    public static void main(String[] arguments) throws SQLException {
        try (Connection connection = DriverManager.getConnection(arguments[0]);
                PreparedStatement statement = connection.prepareStatement("SELECT twice(?)")) {
            statement.setInt(1, 21);
            try (ResultSet row = statement.executeQuery()) {
                row.next();
                System.out.println(row.getLong(1));
            }
        }
    }
}
