package io.github.callpipe.internal.jobfile;

import io.github.callpipe.Database;
import io.github.callpipe.Job;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Session;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job file that is serialized to other machines, each of which runs it on one partition of the rows with its own
 * connection. It carries everything that its templates need, so that they render the same everywhere.
 *
 * @param environment only the environment variables that the YAML text mentions
 */
public record DistributedJob(
        String name, String yaml, Map<String, String> variables, Map<String, String> environment, ZonedDateTime start)
        implements Serializable {

    public static DistributedJob read(String file, Map<String, String> variables, Map<String, String> environment) {
        try {
            String yaml = Files.readString(JobSettings.toPath(file));
            Map<String, String> named = new HashMap<>(environment);
            named.keySet().removeIf(variable -> !yaml.contains(variable));
            return new DistributedJob(
                    file, yaml, Map.copyOf(variables), named, ZonedDateTime.now(ZoneId.systemDefault()));
        } catch (IOException e) {
            throw JobErrors.refused("Cannot read " + file + ": " + Words.messageOf(e) + ".");
        }
    }

    /** Returns the job for a session. The file's input, output, connections and commit mode are ignored. */
    public Job jobFor(Session session) {
        return job(plan(session));
    }

    /**
     * Works like {@link #jobFor}, for many runs on one session: the after-open hook runs once now and is left out of the
     * job.
     */
    public Job initializeSessionAndGetJob(Session session) {
        RenderedJob plan = plan(session);
        String hook = plan.jobHooks().get(Hook.AFTER_OPEN);
        if (hook == null) {
            return job(plan);
        }
        session.runHook(Hook.AFTER_OPEN, hook);
        return job(plan).hook(Hook.AFTER_OPEN, "");
    }

    private RenderedJob plan(Session session) {
        JobSettings flags = new JobSettings();
        flags.add(JobKey.DB, "jdbc:given");
        variables.forEach((variable, value) -> flags.setPair(JobKey.VAR, variable, value));
        JobReader.DatabaseFacts databaseFacts = new JobReader.DatabaseFacts() {
            @Override
            public String productName(ConnectionSpec db, JobSettings settings) {
                return session.productName();
            }

            @Override
            public SqlSyntax syntax(ConnectionSpec db, JobSettings settings) {
                return session.syntax();
            }
        };
        RenderedJob plan = JobReader.readOrRefuse(
                JobText.ofYaml(Path.of(name), yaml, flags), new HeadlessJobHost(this), start, databaseFacts);
        JobErrors.require(
                Stream.of(Hook.BEFORE_LOOP, Hook.AFTER_LOOP).noneMatch(plan.jobHooks()::containsKey)
                        && Stream.of(JobKey.PER, JobKey.DRY_RUN).noneMatch(plan.settings()::has)
                        && !plan.usedStepKeys().contains(JobKey.FROM_FILE.keyName())
                        && !plan.hasOutputTableOnOtherConnection(),
                name + " would run on parts of the rows and on other machines, so it can have none of the hooks"
                        + " before-loop and after-loop, and none of the keys per, dry-run, from-file and out-db.");
        return plan;
    }

    private static Job job(RenderedJob plan) {
        JobSettings settings = plan.settings().copy();
        JobPlanner.FRONT_END_MANAGED_KEYS.forEach(settings::remove);
        return JobFactory.applyJobSettings(plan.steps(), settings);
    }

    /** Leaves out the YAML text and the variables, which may contain a password. */
    @Override
    public String toString() {
        return name;
    }

    /** A host without streams or a user, neither of which is needed to read a job. */
    private record HeadlessJobHost(DistributedJob job) implements JobHost {
        @Override
        public Map<String, String> environment() {
            return job.environment;
        }

        @Override
        public ZoneId zone() {
            return job.start.getZone();
        }

        @Override
        public @Nullable String promptForPassword(String question) {
            return null;
        }

        @Override
        public InputStream in() {
            return InputStream.nullInputStream();
        }

        @Override
        public OutputStream out() {
            return OutputStream.nullOutputStream();
        }

        @Override
        public boolean isOutputTerminal() {
            return false;
        }

        @Override
        public Sink newTerminalTableSink() {
            throw new IllegalStateException("there is no terminal");
        }

        @Override
        public Database createDemoDatabase() {
            throw new IllegalStateException("there is no demo database");
        }
    }
}
