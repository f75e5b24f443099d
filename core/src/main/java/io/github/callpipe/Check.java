package io.github.callpipe;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.execution.JobChecker;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects every problem that would prevent jobs from running on one connection. A check runs no step and no hook. */
public final class Check {
    /**
     * A problem that the check found.
     *
     * @param step the name of the affected step, or null if the problem concerns no single step
     */
    public record Finding(@Nullable String step, Message message) {}

    private final JobChecker jobChecker;

    Check(JobChecker jobChecker) {
        this.jobChecker = jobChecker;
    }

    /**
     * Resolves the job's routines and fields, has the database validate its SQL, and checks the privileges needed to
     * call the routines.
     *
     * @param input the input's fields, or null if they are unknown, in which case the routines can only be looked
     *     up
     */
    public Check job(Job job, @Nullable List<Field> input) {
        jobChecker.checkSteps(job.spec(), input, waitsForHook(job));
        return this;
    }

    /**
     * Checks the privileges that the job's checkpoint needs on Callpipe's tables. This must be called after
     * {@link #job}.
     *
     * @param readsFiles whether the job's runs have a
     *     {@link Run#checkpointByInput checkpoint identified by their input}
     * @param readsFolder whether that input is a folder
     */
    public Check checkpointTables(Job job, boolean readsFiles, boolean readsFolder) {
        jobChecker.checkCheckpointTables(job.spec(), readsFiles, readsFolder);
        return this;
    }

    /**
     * Returns whether the job's before-loop hook creates database objects. If so, the SQL that runs after the hook
     * cannot be validated.
     */
    public boolean waitsForHook(Job job) {
        return jobChecker.beforeLoopCreatesObjects(job.spec());
    }

    /**
     * Validates a query.
     *
     * @return the query's fields, or null if the query is invalid or its fields can be found only by running it
     */
    public @Nullable List<Field> query(String sql) {
        return jobChecker.checkQuery(sql);
    }

    /** Checks that the table exists, and that the user has the privilege to read it and, if requested, to write it. */
    public Check table(String name, boolean writes) {
        jobChecker.checkTable(name, writes, false);
        return this;
    }

    /** Works like {@link #table}, and also grants the user the missing privileges. */
    public Check grantOn(String table, boolean writes) {
        jobChecker.checkTable(table, writes, true);
        return this;
    }

    public List<Finding> findings() {
        return jobChecker.findings().stream()
                .map(found -> new Finding(found.step(), found.message()))
                .toList();
    }
}
