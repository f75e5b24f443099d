package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.sql.Command;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How a database runs whole row programs inside the server. */
public interface Loops {
    /**
     * Something that an action gave.
     *
     * @param ends whether it is the last of this turn of the action
     */
    record Event(int action, boolean ends, Consumer<Results> report) {
        public static Event count(int action, long count) {
            return new Event(action, true, results -> results.done(null, new Object[0], count));
        }
    }

    /** Runs rows as {@link Caller#callAll} makes calls. Each result row that it reports holds one {@link Event}. */
    interface Loop {
        void run(List<@Nullable Object[]> slots, BatchLimits limits, Results results) throws SQLException;
    }

    /** Whether a script's statement can run in a loop. */
    boolean carries(Command command);

    /** Why the call, or the query, cannot run in a loop; or null. */
    @Nullable
    String obstacle(LoopProgram.Node node);

    /** Whether the server can write values of this type into a statement. */
    boolean writes(Type type);

    /** Whether it writes this one just as {@link Scripts#constant} does. */
    boolean writesAlike(Object value, Type type);

    /** Whether the loop itself fails a row for just those values of one type that Callpipe would refuse for the other, and hands on all others unchanged. */
    default boolean handsOverExactly(Type from, Type to) {
        return false;
    }

    Loop loop(LoopProgram program);
}
