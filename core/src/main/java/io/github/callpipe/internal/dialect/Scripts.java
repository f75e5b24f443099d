package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How a database runs SQL that the user wrote. */
public interface Scripts {
    /** A value for a question mark. */
    record Bound(@Nullable Object value, Type type) {}

    /** The lexical rules of this connection. */
    Set<Syntax> syntax();

    /** What the statements show, with the routines and tables behind them. Their own transaction control is left out. */
    Hints hints(List<Command> commands) throws SQLException;

    /** Whether the statement cannot be part of a transaction, or of one with the statements after it. */
    default boolean refusesTransaction(Command command) {
        return false;
    }

    /** Whether a script's statements are in a transaction without a BEGIN, so that its ROLLBACK undoes them. */
    default boolean beginsUnasked() {
        return false;
    }

    /** A value as SQL; null if values must be sent for question marks. */
    default @Nullable String constant(@Nullable Object value, Type type) {
        return null;
    }

    /** SQL that is typed as {@link #constant} would be for any value of a type that is no number or truth value. */
    default @Nullable String anyConstant(Type type) {
        return null;
    }

    /** What must follow the select list of a query that needs no table. */
    default String fromNothing() {
        return "";
    }

    /** The statement that makes a written-out call, such as {@code shop.load('x')}. */
    String call(String written, Routine.Kind kind, boolean returnsSet);

    /** @return for each of its results in turn, the number of rows, or the update count */
    List<Long> run(String sql, List<Bound> values, Consumer<String> notices) throws SQLException;

    /** Reports the result sets of a query or a call, streamed. */
    void query(String sql, Results results) throws SQLException;

    /** Reports the columns and the rows of one statement, which may write. */
    void select(String sql, List<Bound> values, Results results) throws SQLException;

    /** As {@link #select}, for a query that gives one short row. */
    default void ask(String sql, List<Bound> values, Results results) throws SQLException {
        select(sql, values, results);
    }

    /**
     * Has the database look at a statement without running it.
     *
     * @return its result columns, or null if they are not known
     */
    @Nullable
    List<Field> prepare(String sql) throws SQLException;

    /** Whether {@link #parameterTypes} can be asked. */
    default boolean infersTypes() {
        return false;
    }

    /**
     * The types that the database infers for parameters, without running the statement.
     *
     * @param pieces the statement's text before, between and after them
     */
    default List<Type> parameterTypes(List<String> pieces) throws SQLException {
        throw new UnsupportedOperationException("this database tells no types");
    }

    /** How to send a value that has been read as the type of its place, so that the statement keeps its meaning. */
    default Bound inPlace(Object value, Type place) {
        return new Bound(value, place);
    }

    /** A table's columns, with their sizes. */
    List<Field> columns(String table) throws SQLException;

    Batching batching();

    /** Null for a database that has none. They can be used only where {@link #batching} is possible. */
    default @Nullable Loops loops() {
        return null;
    }

    /** Whether {@link #runAll} can carry the statement. */
    default boolean batches(Command command) {
        return false;
    }

    /** As {@link Caller#callAll}, for a script each. The last statement's count is the update count; each before it is reported as a row with its count. */
    default void runAll(List<List<String>> scripts, BatchLimits limits, Results results) throws SQLException {
        throw new UnsupportedOperationException("these scripts do not batch");
    }

    /** A script as the arguments of a call: its last statement, and those before it or null. */
    static @Nullable Object[] asCall(List<String> script) {
        int last = script.size() - 1;
        return new Object[] {script.get(last), last == 0 ? null : script.subList(0, last)};
    }

    Rights rights();
}
