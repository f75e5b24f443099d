package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Check;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.config.template.Table;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
        // The readable part of a faulty job is checked too, so that all problems are reported at once.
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

    /** Returns the sources, the targets and the database itself, since a routine may touch any of its tables. */
    public List<Map<String, String>> dependencies() {
        return dependencies;
    }

    private JobPlan check(JobPlan plan, Databases databases) {
        Session session = databases.get(plan.db(), plan.settings());
        opened.add(plan.db().id());
        hook(session, plan.jobHooks(), Hook.AFTER_OPEN);
        hook(session, plan.jobHooks(), Hook.BEFORE_VALIDATE);
        if (grant
                && Stream.concat(plan.sources().stream(), plan.targets().stream())
                        .anyMatch(table -> plan.connections().apply(table.db()).runtimeUser() == null)) {
            findings.add(0, "--grant needs a runtime-user in the connection of each source and target.");
        }
        plan.sources().forEach(table -> table(plan, table, false, databases));
        plan.targets().forEach(table -> table(plan, table, true, databases));
        dependencies.add(new TreeMap<>(Map.of("kind", "unknown", "db", plan.db().id())));
        if (!plan.settings().isOn(Key.MAKE_FOLDERS)) {
            findings.attempt(0, () -> FileEnds.outputs(plan.settings(), around, null));
        }
        Check check = session.check(plan.db().runtimeUser());
        boolean allRead = plan.stepCount() == text.root.get("steps").items().size();
        boolean makesTables = check.waitsForHook(plan.job());
        if (makesTables) {
            around.note(
                    "Hook before-loop makes something, and does not run in a check, so the SQL that comes after it is not prepared.");
        }
        List<Field> fields = makesTables
                        && plan.settings().has(Key.QUERY)
                        && !plan.settings().has(Key.QUERY_DB)
                ? null
                : fields(plan, databases);
        check.job(plan.job(), allRead ? fields : null);
        findings.attempt(
                0,
                () -> check.checkpointTables(
                        plan.job(), FileInput.hasCheckpoint(plan.settings()), new InputFiles(plan.settings()).grows()));
        check.findings()
                .forEach(finding -> findings.add(
                        plan.lines().getOrDefault(finding.step(), 0),
                        finding.step() == null || plan.stepCount() == 1 ? "" : "Step " + finding.step() + ": ",
                        finding.message()));
        if (plan.settings().has(Key.PAUSE_WHILE)) {
            Check pause = session.check(null);
            pause.query(plan.settings().text(Key.PAUSE_WHILE, ""));
            pause.findings()
                    .forEach(finding ->
                            findings.add(text.root.get(Key.PAUSE_WHILE.word()).line(), finding.message()));
        }
        hook(session, plan.jobHooks(), Hook.AFTER_VALIDATE);
        return plan;
    }

    private void hook(Session session, Map<Hook, String> hooks, Hook hook) {
        try {
            Optional.ofNullable(hooks.get(hook)).ifPresent(sql -> session.runHook(hook, sql));
        } catch (CallpipeException e) {
            findings.add(text.root.get("hooks").get(hook.word()).line(), e.message());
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
            String name = isTarget ? table.table() : session.syntax().renameSchemas(table.table(), db.schemas());
            dependencies.add(
                    new TreeMap<>(Map.of("kind", isTarget ? "target" : "source", "db", db.id(), "table", name)));
            Check check = grant
                    ? session.check(db.runtimeUser()).grantOn(name, isTarget)
                    : session.check(db.runtimeUser()).table(name, isTarget);
            check.findings().forEach(finding -> findings.add(table.line(), finding.message()));
            return check;
        });
    }

    /**
     * Returns the input's fields, or null if they cannot be known without running something or reading standard input.
     */
    private @Nullable List<Field> fields(JobPlan plan, Databases databases) {
        if (plan.settings().has(Key.QUERY)) {
            Session session = open(plan, plan.connection(Key.QUERY_DB), databases);
            Check check = session.check(null);
            List<Field> fields = check.query(JobRun.query(plan, session));
            check.findings()
                    .forEach(finding -> findings.add(text.root.get("query").line(), finding.message()));
            if (fields == null && check.findings().isEmpty()) {
                around.note(
                        "The query's fields are known only once it runs, so the steps' parameters are not checked.");
            }
            return fields;
        }
        if (!plan.hasInput() || InputFiles.isStandard(plan.settings())) {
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
