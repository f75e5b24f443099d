package io.github.callpipe.internal.step;

import io.github.callpipe.internal.dialect.Allowance;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.routine.Signs;
import io.github.callpipe.internal.value.BadValue;
import java.sql.SQLException;
import java.util.List;

public interface Step {
    Shape shape();

    Signs signs();

    Batching batching();

    /**
     * Runs the rows in order and reports each one's outcome. It may stop early, but not before the first row. If it
     * throws, be it {@link BadValue}, all that it did and reported is to be undone.
     */
    void run(List<Input> batch, Allowance allowance, Outcomes outcomes) throws SQLException;
}
