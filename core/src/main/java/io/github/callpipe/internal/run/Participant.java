package io.github.callpipe.internal.run;

import java.io.IOException;
import java.sql.SQLException;

/** Whatever must agree with a commit. */
interface Participant {
    /** The unit is about to commit. An exception keeps it from that. */
    void prepare(Unit unit) throws IOException, SQLException;

    void committed() throws IOException;

    void undone() throws IOException;
}
