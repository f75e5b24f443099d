package io.github.callpipe.internal.dialect.jdbc;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Rights;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.sql.RoutineName;
import io.github.callpipe.internal.sql.Syntax;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads privileges from {@link DatabaseMetaData}, which omits privileges that are granted through a role. */
public class JdbcRights implements Rights {
    protected final Link link;
    private final Set<Syntax> syntax;

    public JdbcRights(Link link, Set<Syntax> syntax) {
        this.link = link;
        this.syntax = syntax;
    }

    /** Returns the table's schema and name, as the database stores them. */
    protected final List<String> path(String table) throws SQLException {
        List<String> path = RoutineName.parse(table).folded(new JdbcCatalog(link)::fold);
        return path.size() > 1
                ? path.subList(path.size() - 2, path.size())
                : List.of(
                        new JdbcCatalog(link).searchPath().stream().findFirst().orElse(""), path.get(0));
    }

    @Override
    public boolean has(@Nullable String user, String privilege, String table) throws SQLException {
        DatabaseMetaData meta = link.connection().getMetaData();
        String who = user != null ? user : meta.getUserName();
        List<String> path = path(table);
        return link.all(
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
        link.execute(tableGrant(
                user, privileges, path(table).stream().map(this::quoted).collect(joining("."))));
    }

    @Override
    public String tableGrant(String user, List<String> privileges, String quotedTable) {
        return "GRANT " + String.join(", ", privileges) + " ON " + quotedTable + " TO " + grantee(user);
    }

    protected String grantee(String user) {
        return user.matches("\\w+") ? user : quoted(user);
    }

    protected final String quoted(String name) {
        return Quotes.name(name, Syntax.nameQuote(syntax));
    }
}
