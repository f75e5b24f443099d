package io.github.callpipe.internal.config;

import io.github.callpipe.Database;
import io.github.callpipe.Job;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Session;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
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
public record SentJob(
        String name, String yaml, Map<String, String> variables, Map<String, String> environment, ZonedDateTime start)
        implements Serializable {

    public static SentJob read(String file, Map<String, String> variables, Map<String, String> environment) {
        try {
            String yaml = Files.readString(Settings.toPath(file));
            Map<String, String> named = new HashMap<>(environment);
            named.keySet().removeIf(variable -> !yaml.contains(variable));
            return new SentJob(file, yaml, Map.copyOf(variables), named, ZonedDateTime.now(ZoneId.systemDefault()));
        } catch (IOException e) {
            throw Problem.refused("Cannot read " + file + ": " + Words.cause(e) + ".");
        }
    }

    /** Returns the job for a session. The file's input, output, connections and commit mode are ignored. */
    public Job on(Session session) {
        return job(plan(session));
    }

    /**
     * Works like {@link #on}, for many runs on one session: the after-open hook runs once now and is left out of the
     * job.
     */
    public Job openOn(Session session) {
        JobPlan plan = plan(session);
        String hook = plan.jobHooks().get(Hook.AFTER_OPEN);
        if (hook == null) {
            return job(plan);
        }
        session.runHook(Hook.AFTER_OPEN, hook);
        return job(plan).hook(Hook.AFTER_OPEN, "");
    }

    private JobPlan plan(Session session) {
        Settings flags = new Settings();
        flags.add(Key.DB, "jdbc:given");
        variables.forEach((variable, value) -> flags.setPair(Key.VAR, variable, value));
        JobReader.Facts facts = new JobReader.Facts() {
            @Override
            public String productName(ConnectionSpec db, Settings settings) {
                return session.productName();
            }

            @Override
            public SqlSyntax syntax(ConnectionSpec db, Settings settings) {
                return session.syntax();
            }
        };
        JobPlan plan = JobReader.sound(JobText.ofYaml(Path.of(name), yaml, flags), new Nowhere(this), start, facts);
        Problem.require(
                Stream.of(Hook.BEFORE_LOOP, Hook.AFTER_LOOP).noneMatch(plan.jobHooks()::containsKey)
                        && Stream.of(Key.PER, Key.DRY_RUN).noneMatch(plan.settings()::has)
                        && !plan.used().contains(Key.FROM_FILE.word())
                        && !plan.hasOtherTable(),
                name + " would run on parts of the rows and on other machines, so it can have none of the hooks"
                        + " before-loop and after-loop, and none of the keys per, dry-run, from-file and out-db.");
        return plan;
    }

    private static Job job(JobPlan plan) {
        Settings settings = plan.settings().copy();
        Planner.OF_OWN_ROWS.forEach(settings::remove);
        return Jobs.job(plan.steps(), settings);
    }

    /** Leaves out the YAML text and the variables, which may contain a password. */
    @Override
    public String toString() {
        return name;
    }

    /** A host without streams or a user, neither of which is needed to read a job. */
    private record Nowhere(SentJob job) implements Surroundings {
        @Override
        public Map<String, String> environment() {
            return job.environment;
        }

        @Override
        public ZoneId zone() {
            return job.start.getZone();
        }

        @Override
        public @Nullable String password(String question) {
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
        public boolean showsTables() {
            return false;
        }

        @Override
        public Sink table() {
            throw new IllegalStateException("there is no terminal");
        }

        @Override
        public Database demo() {
            throw new IllegalStateException("there is no demo database");
        }
    }
}
