package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.routine.Routine;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.step.HookScript;
import io.github.callpipe.internal.step.Setting;
import io.github.callpipe.internal.step.Shape;
import io.github.callpipe.internal.step.Step;
import io.github.callpipe.internal.step.Steps;
import io.github.callpipe.internal.step.TableWriter;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.Spelling;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Looks for all that would keep a job from running, without running a step. */
public final class Check {
    private static final Set<Hook> RUN_BY_CHECK = Set.of(Hook.AFTER_OPEN, Hook.BEFORE_VALIDATE, Hook.AFTER_VALIDATE);
    private static final List<String> READS = List.of("SELECT");
    private static final List<String> WRITES = List.of("SELECT", "INSERT", "UPDATE", "DELETE");

    /** @param step the name of the step that it concerns, or null */
    public record Finding(@Nullable String step, String message) {}

    private final Session session;
    private final @Nullable String user;
    private final Setting setting;
    private final List<Finding> findings = new ArrayList<>();

    /** @param user who will run the job; null for the connection's own */
    public Check(Session session, @Nullable String user, Spelling spelling, Observer observer) {
        this.session = session;
        this.user = user;
        this.setting = new Setting(session.dialect(), session.link(), observer::note, true, spelling);
    }

    /** The fields that the job would give for this input. Refuses as a run would. */
    public static Shape shape(Job job, Session session, List<Field> input) throws SQLException {
        Step step = Steps.plan(
                job, input, new Setting(session.dialect(), session.link(), note -> {}, true, job.spelling()));
        Pace.choose(job.policy(), job.policy().needsRollback(), step.signs(), step.batching(), false);
        return step.shape();
    }

    public List<Finding> findings() {
        return findings;
    }

    /** @return the query's fields, or null if they are not known */
    public @Nullable List<Field> query(String sql) {
        return attempt(null, "The database refuses the query", () -> {
            Scripts scripts = session.scripts();
            List<Field> columns = scripts.prepare(Steps.query(sql, scripts, session.catalog()));
            return columns == null ? null : QuerySource.distinct(columns);
        });
    }

    /**
     * @param input null if the fields are not known, so that only the routines can be looked for
     * @param makesTables what {@link #makesTables} said of the job
     */
    public void steps(Job job, @Nullable List<Field> input, boolean makesTables) {
        List<Field> fields = input;
        for (Job.Named named : job.steps()) {
            List<Field> given = fields;
            fields = attempt(named.name(), "The database refuses it", () -> {
                if (given == null && !(named.spec() instanceof ExecuteSpec)) {
                    Steps.find(named, setting);
                    return null;
                }
                Step step = Steps.plan(
                        named,
                        requireNonNullElse(given, List.of()),
                        named.equals(job.steps().get(job.steps().size() - 1)),
                        setting);
                Pace.choose(job.policy(), job.policy().needsRollback(), step.signs(), step.batching(), false);
                for (Routine routine : step.routines()) {
                    if (!session.scripts().rights().mayCall(user, routine)) {
                        findings.add(
                                new Finding(named.name(), who() + " may not call " + routine.qualifiedName() + "."));
                    }
                }
                if (!makesTables) {
                    step.prepare();
                }
                return given == null ? null : step.shape().fields();
            });
            fields = named.spec() instanceof ExecuteSpec ? given : fields;
        }
        String table = job.outTable();
        List<Field> output = fields;
        if (table != null) {
            attempt(null, "The database refuses " + table, () -> {
                Optional.ofNullable(output).ifPresent(new TableWriter(table, setting)::match);
                return table;
            });
        }
        job.hooks()
                .forEach((hook, sql) -> attempt(null, "The database refuses hook " + hook.word(), () -> {
                    HookScript script = new HookScript(hook, sql, setting);
                    if (hook == Hook.BEFORE_LOOP || (!RUN_BY_CHECK.contains(hook) && !makesTables)) {
                        script.prepare();
                    }
                    return script;
                }));
    }

    /** Whether hook before-loop, which is not run here, makes something that the job's SQL may need. */
    public boolean makesTables(Job job) {
        String sql = job.hooks().get(Hook.BEFORE_LOOP);
        return sql != null
                && Boolean.TRUE.equals(attempt(
                        null,
                        "The database refuses hook before-loop",
                        () -> new HookScript(Hook.BEFORE_LOOP, sql, setting).defines()));
    }

    /** @param grant whether to give the user the rights that are missing */
    public void table(String table, boolean isTarget, boolean grant) {
        try {
            Scripts scripts = session.scripts();
            if (!new Code(table, scripts.syntax()).isOneName()) {
                findings.add(new Finding(null, Words.quoted(table) + " is no table's name."));
                return;
            }
            scripts.prepare("SELECT 1 FROM " + table);
            List<String> missing = new ArrayList<>();
            for (String privilege : isTarget ? WRITES : READS) {
                if (!scripts.rights().has(user, privilege, table)) {
                    missing.add(privilege);
                }
            }
            if (!missing.isEmpty() && grant && user != null) {
                scripts.rights().grant(user, missing, table);
                setting.notes().accept("Granted " + String.join(", ", missing) + " on " + table + " to " + user + ".");
            } else if (!missing.isEmpty()) {
                findings.add(new Finding(
                        null,
                        who() + " lacks " + String.join(", ", missing) + " on " + table + "."
                                + (user == null ? "" : " --grant gives that.")));
            }
        } catch (SQLException e) {
            findings.add(new Finding(
                    null,
                    (isTarget ? "Target " : "Source ") + table + ": "
                            + session.dialect().transactions().failure(e).describe()));
        }
    }

    private String who() {
        return user == null ? "The connection's user" : "User " + user;
    }

    private interface Look<T> {
        @Nullable
        T run() throws SQLException;
    }

    private <T> @Nullable T attempt(@Nullable String step, String refusal, Look<T> work) {
        try {
            return work.run();
        } catch (Problem e) {
            findings.add(new Finding(step, e.getMessage()));
        } catch (SQLException e) {
            findings.add(new Finding(
                    step,
                    refusal + ": " + session.dialect().transactions().failure(e).describe()));
        }
        return null;
    }
}
