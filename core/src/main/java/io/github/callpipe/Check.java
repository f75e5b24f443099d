package io.github.callpipe;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.run.Checker;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers all that would keep jobs from running on one connection. It runs no step and no hook. */
public final class Check {
    /** @param step the name of the step that it concerns, or null */
    public record Finding(@Nullable String step, Message message) {}

    private final Checker checker;

    Check(Checker checker) {
        this.checker = checker;
    }

    /**
     * Resolves routines and fields, has the database look at the SQL, and asks for the right to call.
     *
     * @param input null if the fields are not known, so that only the routines can be looked for
     */
    public Check job(Job job, @Nullable List<Field> input) {
        checker.steps(job.spec(), input, waitsForHook(job));
        return this;
    }

    /**
     * Looks for the privileges that the job's checkpoint needs on Callpipe's tables. It must come after {@link #job}.
     *
     * @param readsFiles whether its runs have a {@link Run#checkpointByInput checkpoint by their input}
     * @param readsFolder whether that input is a folder
     */
    public Check checkpointTables(Job job, boolean readsFiles, boolean readsFolder) {
        checker.checkpointTables(job.spec(), readsFiles, readsFolder);
        return this;
    }

    /** Whether the job's before-loop hook makes something. The SQL that comes after the hook then cannot be looked at. */
    public boolean waitsForHook(Job job) {
        return checker.makesTables(job.spec());
    }

    /** @return the query's fields; or null if it is at fault, or only running it can tell */
    public @Nullable List<Field> query(String sql) {
        return checker.query(sql);
    }

    /** Looks for the table, and for the rights to read it or also to write it. */
    public Check table(String name, boolean writes) {
        checker.table(name, writes, false);
        return this;
    }

    /** As {@link #table}, and gives the user the rights that are missing. */
    public Check grantOn(String table, boolean writes) {
        checker.table(table, writes, true);
        return this;
    }

    public List<Finding> findings() {
        return checker.findings().stream()
                .map(found -> new Finding(found.step(), found.message()))
                .toList();
    }
}
