package io.github.callpipe.internal.dialect.jdbc;

import java.sql.CallableStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** One value that the driver holds: a column of the current row, or an OUT parameter. */
public interface JdbcCell {
    @Nullable
    String string() throws SQLException;

    @Nullable
    Object object() throws SQLException;

    <T> @Nullable T as(Class<T> sort) throws SQLException;

    static JdbcCell of(ResultSet row, int index) {
        return new JdbcCell() {
            @Override
            public @Nullable String string() throws SQLException {
                return row.getString(index);
            }

            @Override
            public @Nullable Object object() throws SQLException {
                return row.getObject(index);
            }

            @Override
            public <T> @Nullable T as(Class<T> sort) throws SQLException {
                return sort == byte[].class ? sort.cast(row.getBytes(index)) : row.getObject(index, sort);
            }
        };
    }

    static JdbcCell of(CallableStatement call, int index) {
        return new JdbcCell() {
            @Override
            public @Nullable String string() throws SQLException {
                return call.getString(index);
            }

            @Override
            public @Nullable Object object() throws SQLException {
                return call.getObject(index);
            }

            @Override
            public <T> @Nullable T as(Class<T> sort) throws SQLException {
                return sort == byte[].class ? sort.cast(call.getBytes(index)) : call.getObject(index, sort);
            }
        };
    }
}
