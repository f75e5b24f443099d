package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.io.Inlet;
import io.github.callpipe.internal.io.Source;
import io.github.callpipe.internal.job.Hook;
import io.github.callpipe.internal.run.Aside;
import io.github.callpipe.internal.run.Check;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.sql.SchemaMap;
import io.github.callpipe.internal.value.Field;
import io.github.callpipe.internal.value.Spelling;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds every problem of a job that can be found without running its steps. */
public final class JobCheck {
    private final JobText text;
    private final Findings findings;
    private final Surroundings around;
    private final boolean grant;
    private final List<Map<String, String>> dependencies = new ArrayList<>();
    private final Set<String> opened = new HashSet<>();

    public JobCheck(JobText text, Surroundings around, boolean grant) {
        this.text = text;
        this.findings = text.findings;
        this.around = around;
        this.grant = grant;
        ZonedDateTime start = ZonedDateTime.now(around.zone());
        // What could be read of a faulty job is checked too, so that all is told at once.
        JobPlan guessed = new JobReader(text, around, start, -1, JobReader.GUESSES).read();
        if (guessed != null && !guessed.db().url().isEmpty()) {
            try (Databases databases = new Databases(around)) {
                findings.attempt(
                        0,
                        () -> check(
                                requireNonNullElse(
                                        new JobReader(text, around, start, -1, JobRun.facts(databases)).read(),
                                        guessed),
                                databases));
            }
        }
    }

    public List<Findings.Finding> findings() {
        return findings.list();
    }

    /** The sources, the targets, and the database itself: a routine may touch any of its tables. */
    public List<Map<String, String>> dependencies() {
        return dependencies;
    }

    private JobPlan check(JobPlan plan, Databases databases) {
        Session session = databases.get(plan.db(), plan.settings());
        opened.add(plan.db().id());
        hook(session, plan.job().hooks(), Hook.AFTER_OPEN);
        hook(session, plan.job().hooks(), Hook.BEFORE_VALIDATE);
        if (grant
                && Stream.concat(plan.sources().stream(), plan.targets().stream())
                        .anyMatch(table -> plan.connections().apply(table.db()).runtimeUser() == null)) {
            findings.add(0, "--grant needs a runtime-user in the connection of each source and target.");
        }
        plan.sources().forEach(table -> table(plan, table, false, databases));
        plan.targets().forEach(table -> table(plan, table, true, databases));
        dependencies.add(new TreeMap<>(Map.of("kind", "unknown", "db", plan.db().id())));
        if (!plan.settings().isOn(Key.MAKE_FOLDERS)) {
            findings.attempt(0, () -> FileEnds.open(plan.settings(), around, null, Inlet.None::new));
        }
        Check check = new Check(session, plan.db().runtimeUser(), plan.job().spelling(), around);
        boolean allRead =
                plan.job().steps().size() == text.root.get("steps").items().size();
        boolean makesTables = check.makesTables(plan.job());
        if (makesTables) {
            around.note(
                    "Hook before-loop makes something, and does not run in a check, so the SQL that comes after it is not prepared.");
        }
        List<Field> fields = makesTables
                        && plan.settings().has(Key.QUERY)
                        && !plan.settings().has(Key.QUERY_DB)
                ? null
                : fields(plan, databases);
        check.steps(plan.job(), allRead ? fields : null, makesTables);
        check.findings()
                .forEach(finding -> findings.add(plan.lines().getOrDefault(finding.step(), 0), finding.message()));
        hook(session, plan.job().hooks(), Hook.AFTER_VALIDATE);
        return plan;
    }

    private void hook(Session session, Map<Hook, String> hooks, Hook hook) {
        try {
            Aside.hook(session, hooks, hook, around);
        } catch (Problem e) {
            findings.add(text.root.get("hooks").get(hook.word()).line(), e.getMessage());
        } catch (SQLException e) {
            throw session.problem("run hook " + hook.word(), e);
        }
    }

    private Session open(JobPlan plan, ConnectionSpec db, Databases databases) {
        Session session = databases.get(db, plan.settings());
        if (opened.add(db.id())) {
            hook(session, plan.hooks().apply(db), Hook.AFTER_OPEN);
        }
        return session;
    }

    private void table(JobPlan plan, Table table, boolean isTarget, Databases databases) {
        findings.attempt(table.line(), () -> {
            ConnectionSpec db = plan.connections().apply(table.db());
            Session session = open(plan, db, databases);
            String name = isTarget ? table.table() : SchemaMap.apply(table.table(), db.schemas(), session.syntax());
            dependencies.add(
                    new TreeMap<>(Map.of("kind", isTarget ? "target" : "source", "db", db.id(), "table", name)));
            Check check = new Check(session, db.runtimeUser(), Spelling.UNSAID, around);
            check.table(name, isTarget, grant);
            check.findings().forEach(finding -> findings.add(table.line(), finding.message()));
            return check;
        });
    }

    /** The input's fields; null if they cannot be known without running something, or reading standard input. */
    private @Nullable List<Field> fields(JobPlan plan, Databases databases) {
        if (plan.settings().has(Key.QUERY)) {
            Session session = open(plan, plan.connection(Key.QUERY_DB), databases);
            Check check = new Check(session, null, Spelling.UNSAID, around);
            List<Field> fields = check.query(JobRun.query(plan, session));
            check.findings()
                    .forEach(finding -> findings.add(text.root.get("query").line(), finding.message()));
            if (fields == null && check.findings().isEmpty()) {
                around.note(
                        "The query's fields are known only once it runs, so the steps' parameters are not checked.");
            }
            return fields;
        }
        if (!plan.hasInput() || "-".equals(plan.settings().text(Key.IN))) {
            return plan.hasInput() ? null : List.of();
        }
        return findings.attempt(text.root.get("in").line(), () -> {
            try (Source source = requireNonNull(JobRun.source(plan, around))) {
                return source.isBlank() ? null : source.fields();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }
}
