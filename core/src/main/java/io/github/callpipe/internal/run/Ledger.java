package io.github.callpipe.internal.run;

import io.github.callpipe.internal.step.Input;
import java.io.IOException;
import java.sql.SQLException;
import java.util.stream.Stream;

/** A record in the job's own database of what was done, which shares the fate of the work. */
public interface Ledger {
    /** Comes in each transaction, once the sinks have prepared their rows. An exception keeps it from committing. */
    void record(Stream<Input> rows) throws IOException, SQLException;
}
