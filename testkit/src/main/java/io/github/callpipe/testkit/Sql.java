package io.github.callpipe.testkit;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import javax.sql.DataSource;

/** Runs SQL over plain JDBC on any URL, with a new connection for each use. */
public record Sql(String url) {
    public void run(String... statements) {
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            for (String sql : statements) {
                statement.execute(sql);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns a query's rows, with | between the columns. */
    public List<String> rows(String query) {
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            return rows(statement, query);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns a query's rows, with | between the columns, using a connection that is already open. */
    public static List<String> rows(Statement statement, String query) throws SQLException {
        try (ResultSet result = statement.executeQuery(query)) {
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row.toString());
            }
            return rows;
        }
    }

    /** Returns a minimal data source that supports only opening connections. */
    public DataSource dataSource() {
        return (DataSource) Proxy.newProxyInstance(
                Sql.class.getClassLoader(),
                new Class<?>[] {DataSource.class},
                (self, method, arguments) -> method.getName().equals("getConnection")
                        ? DriverManager.getConnection(url)
                        : method.invoke(this, arguments));
    }

    /** Returns a minimal data source whose connections report a different database product name. */
    public DataSource dataSourceOf(String product) {
        return withProductName(DataSource.class, dataSource(), product);
    }

    private static <T> T withProductName(Class<T> sort, Object target, String product) {
        return sort.cast(Proxy.newProxyInstance(
                sort.getClassLoader(), new Class<?>[] {sort}, (self, method, arguments) -> {
                    try {
                        Object answer = method.invoke(target, arguments);
                        boolean leadsToName = method.getReturnType() == Connection.class
                                || method.getReturnType() == DatabaseMetaData.class;
                        return method.getName().equals("getDatabaseProductName")
                                ? product
                                : leadsToName ? withProductName(method.getReturnType(), answer, product) : answer;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}
