package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.io.Sink;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.routine.Sign;
import io.github.callpipe.internal.step.Setting;
import io.github.callpipe.internal.step.TableWriter;
import io.github.callpipe.internal.value.BadValue;
import io.github.callpipe.internal.value.Field;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A table on another connection than the job's. Its rows are inserted before the job's commit, and committed right after it. */
public final class TableSink implements Sink {

    private final String table;
    private final Session session;
    private final TableWriter writer;
    private final Transaction transaction;
    private final boolean dryRun;
    private long inserted;
    private long committed;

    /** @param hooks those of that connection */
    public TableSink(String table, Session session, Map<Hook, String> hooks, Job job, Observer observer) {
        this.table = table;
        this.session = session;
        this.dryRun = job.policy().dryRun();
        this.writer = Aside.run(session, hooks, observer, "look at " + table, () -> {
            TableWriter made = new TableWriter(
                    table, new Setting(session.dialect(), session.link(), observer::note, true, job.spelling()));
            String lasting = made.signs().first(Sign.WRITES_FOR_GOOD);
            if (lasting != null) {
                throw Problem.refused(
                        "--out-db needs a table with transactions, or it could hold rows that were never committed: "
                                + lasting.replace("the script", "the insert") + ".");
            }
            return made;
        });
        this.transaction = new Transaction(session.link(), session.dialect().transactions(), false, false);
    }

    @Override
    public String name() {
        return "table " + table + " on another connection";
    }

    @Override
    public void check(List<Field> fields) {
        writer.match(fields);
    }

    @Override
    public void prepare(List<Field> fields, Iterable<@Nullable Object[]> rows) throws IOException {
        attempt(() -> {
            writer.match(fields);
            transaction.begin(false);
            inserted = committed;
            writer.insert(rows, () -> ++inserted);
            session.dialect().transactions().checkDeferred(session.link());
        });
    }

    @Override
    public void committed() throws IOException {
        attempt(dryRun ? transaction::rollback : transaction::commit);
        committed = inserted;
    }

    @Override
    public void undone() {
        session.tidy();
    }

    private void attempt(Link.Work work) throws IOException {
        try {
            work.run();
        } catch (SQLException e) {
            throw new IOException(session.dialect().transactions().failure(e).describe(), e);
        } catch (BadValue | Problem e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
