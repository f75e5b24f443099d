package io.github.callpipe.internal.run;

import java.io.IOException;
import java.sql.SQLException;

/** A ledger as a participant. The database undoes what it wrote. */
record Recording(Ledger ledger) implements Participant {
    @Override
    public void prepare(Unit unit) throws IOException, SQLException {
        ledger.record(unit.inputs());
    }

    @Override
    public void committed() {}

    @Override
    public void undone() {}
}
