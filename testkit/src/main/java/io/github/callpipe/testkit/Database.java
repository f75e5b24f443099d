package io.github.callpipe.testkit;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** One database on a test server. */
public record Database(Engine engine, int port, String name) {
    /** Creates a new database on the shared server, and runs these statements in it. */
    public static Database fresh(Engine engine, String... setup) {
        return Server.shared(engine).fresh().run(setup);
    }

    /** Returns the URL in the form that the command accepts. */
    public String url() {
        return engine.scheme() + "://" + engine.user + "@" + hostAndPath();
    }

    public String jdbcUrl() {
        return "jdbc:" + engine.scheme() + "://" + hostAndPath() + "&user=" + engine.user;
    }

    private String hostAndPath() {
        return "127.0.0.1:" + port + "/" + name + engine.pick("?sslmode=disable", "?sslMode=disable");
    }

    /** Returns the same database, reached through another port. */
    public Database through(int otherPort) {
        return new Database(engine, otherPort, name);
    }

    public Connection connect() throws SQLException {
        return DriverManager.getConnection(jdbcUrl());
    }

    public Database run(String... statements) {
        new Sql(jdbcUrl()).run(statements);
        return this;
    }

    /** Returns a query's rows, with | between the columns. */
    public List<String> rows(String query) {
        return new Sql(jdbcUrl()).rows(query);
    }

    public String value(String query) {
        return String.join("\n", rows(query));
    }

    /** Sets how long PostgreSQL waits before it checks for a deadlock. The other servers check immediately. */
    public Database findingDeadlocksAfter(String time) {
        return engine == Engine.POSTGRESQL
                ? run("ALTER DATABASE " + name() + " SET deadlock_timeout = '" + time + "'")
                : this;
    }
}
