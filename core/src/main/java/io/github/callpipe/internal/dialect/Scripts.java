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

/** Runs SQL that the user wrote, in the way that one kind of database requires. */
public interface Scripts {
    /** A value for a placeholder. */
    record Bound(@Nullable Object value, Type type) {}

    /** Returns the lexical rules that apply on this connection. */
    Set<Syntax> syntax();

    /**
     * Returns the hints for the statements and for the routines and tables that they use. The statements' own
     * transaction control is left out.
     */
    Hints hints(List<Command> commands) throws SQLException;

    /**
     * Returns whether the statement cannot run in a transaction, or cannot share a transaction with the statements
     * after it.
     */
    default boolean refusesTransaction(Command command) {
        return false;
    }

    /**
     * Returns whether a script's statements run in a transaction even without a BEGIN, so that a ROLLBACK in the script
     * rolls them back.
     */
    default boolean beginsUnasked() {
        return false;
    }

    /** Formats a value as a SQL literal. Returns null if values must be bound to placeholders instead. */
    default @Nullable String constant(@Nullable Object value, Type type) {
        return null;
    }

    /**
     * Returns SQL that has the same type as the result of {@link #constant} for any value of this type. The type must
     * be neither numeric nor boolean.
     */
    default @Nullable String anyConstant(Type type) {
        return null;
    }

    /** Returns the text that must follow the select list of a query that needs no table. */
    default String fromNothing() {
        return "";
    }

    /** Returns the statement that runs a call expression such as {@code shop.load('x')}. */
    String call(String written, Routine.Kind kind, boolean returnsSet);

    /** @return the number of rows or the update count of each result, in order */
    List<Long> run(String sql, List<Bound> values, Consumer<String> notices) throws SQLException;

    /** Streams the result sets of a query or a call to the handler. */
    void query(String sql, Results results) throws SQLException;

    /** Reports the columns and the rows of one statement, which may write. */
    void select(String sql, List<Bound> values, Results results) throws SQLException;

    /** Works like {@link #select}, for a query that returns one short row. */
    default void ask(String sql, List<Bound> values, Results results) throws SQLException {
        select(sql, values, results);
    }

    /**
     * Has the database check a statement without running it.
     *
     * @return the statement's result columns, or null if they are unknown
     */
    @Nullable
    List<Field> prepare(String sql) throws SQLException;

    /** Returns whether {@link #parameterTypes} is supported. */
    default boolean infersTypes() {
        return false;
    }

    /**
     * Returns the types that the database infers for a statement's parameters, without running the statement.
     *
     * @param pieces the statement's text before, between and after the parameters
     */
    default List<Type> parameterTypes(List<String> pieces) throws SQLException {
        throw new UnsupportedOperationException("this database tells no types");
    }

    /**
     * Returns how to bind a value that was converted to its placeholder's inferred type, so that the statement keeps
     * its meaning.
     */
    default Bound inPlace(Object value, Type place) {
        return new Bound(value, place);
    }

    /** Returns a table's columns, with their sizes. */
    List<Field> columns(String table) throws SQLException;

    Batching batching();

    /**
     * Returns null if the database has no server-side loops. Loops can be used only if {@link #batching} is possible.
     */
    default @Nullable Loops loops() {
        return null;
    }

    /** Returns whether {@link #runAll} can run the statement. */
    default boolean batches(Command command) {
        return false;
    }

    /**
     * Runs one script per row, under the same contract as {@link Caller#callAll}. The last statement's count is
     * reported as the update count, and each earlier statement's count as a result row.
     */
    default void runAll(List<List<String>> scripts, BatchLimits limits, Results results) throws SQLException {
        throw new UnsupportedOperationException("these scripts do not batch");
    }

    /**
     * Turns a script into the two arguments of a call: the last statement, and the list of earlier statements or null.
     */
    static @Nullable Object[] asCall(List<String> script) {
        int last = script.size() - 1;
        return new Object[] {script.get(last), last == 0 ? null : script.subList(0, last)};
    }

    Rights rights();
}
