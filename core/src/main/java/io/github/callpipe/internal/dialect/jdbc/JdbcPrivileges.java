package io.github.callpipe.internal.dialect.jdbc;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.PrivilegeSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.sql.LexicalRule;
import io.github.callpipe.internal.sql.RoutineName;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads privileges from {@link DatabaseMetaData}, which omits privileges that are granted through a role. */
public class JdbcPrivileges implements PrivilegeSupport {
    protected final TrackedConnection link;
    private final Set<LexicalRule> syntax;

    public JdbcPrivileges(TrackedConnection link, Set<LexicalRule> syntax) {
        this.link = link;
        this.syntax = syntax;
    }

    /** Returns the table's schema and name, as the database stores them. */
    protected final List<String> resolveTablePath(String table) throws SQLException {
        List<String> path = RoutineName.parse(table).foldedParts(new JdbcCatalog(link)::foldIdentifier);
        return path.size() > 1
                ? path.subList(path.size() - 2, path.size())
                : List.of(
                        new JdbcCatalog(link).searchPath().stream().findFirst().orElse(""), path.get(0));
    }

    @Override
    public boolean hasTablePrivilege(@Nullable String user, String privilege, String table) throws SQLException {
        DatabaseMetaData meta = link.connection().getMetaData();
        String who = user != null ? user : meta.getUserName();
        List<String> path = resolveTablePath(table);
        return link.readAllRows(
                        meta.getTablePrivileges(null, path.get(0), path.get(1)),
                        row -> row.getString("TABLE_NAME").equals(path.get(1))
                                && row.getString("PRIVILEGE").equalsIgnoreCase(privilege)
                                && (user == null
                                        || row.getString("GRANTEE").equalsIgnoreCase(who)
                                        || row.getString("GRANTEE").equals("PUBLIC")))
                .contains(true);
    }

    @Override
    public void grant(String user, List<String> privileges, String table) throws SQLException {
        link.execute(tableGrantSql(
                user,
                privileges,
                resolveTablePath(table).stream().map(this::quoted).collect(joining("."))));
    }

    @Override
    public String tableGrantSql(String user, List<String> privileges, String quotedTable) {
        return "GRANT " + String.join(", ", privileges) + " ON " + quotedTable + " TO " + grantee(user);
    }

    protected String grantee(String user) {
        return user.matches("\\w+") ? user : quoted(user);
    }

    protected final String quoted(String name) {
        return IdentifierQuoting.quoteName(name, LexicalRule.identifierQuote(syntax));
    }
}
