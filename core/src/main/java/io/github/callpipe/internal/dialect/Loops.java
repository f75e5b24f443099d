package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.sql.Command;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Describes how a database runs whole row programs inside the server. */
public interface Loops {
    /**
     * A result that an action produced.
     *
     * @param ends whether this is the last event of this execution of the action
     */
    record Event(int action, boolean ends, Consumer<Results> report) {
        public static Event count(int action, long count) {
            return new Event(action, true, results -> results.done(null, new Object[0], count));
        }
    }

    /**
     * Runs a batch of rows under the same contract as {@link Caller#callAll}. Each result row that it reports holds one
     * {@link Event}.
     */
    interface Loop {
        void run(List<@Nullable Object[]> slots, BatchLimits limits, Results results) throws SQLException;
    }

    /** Returns whether a script's statement can run in a server-side loop. */
    boolean carries(Command command);

    /** Returns the reason why the call or query cannot run in a server-side loop, or null if it can. */
    @Nullable
    String obstacle(LoopProgram.Node node);

    /** Returns whether the server can write values of this type into a statement as literals. */
    boolean writes(Type type);

    /** Returns whether the server formats this value exactly as {@link Scripts#constant} does. */
    boolean writesAlike(Object value, Type type);

    /**
     * Returns whether the loop, when it converts between these types, fails a row for exactly the values that Callpipe
     * would reject, and passes all other values on unchanged.
     */
    default boolean handsOverExactly(Type from, Type to) {
        return false;
    }

    Loop loop(LoopProgram program);
}
