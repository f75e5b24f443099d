package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Check;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.Session;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.template.JobTableReference;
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
    private final JobProblems jobProblems;
    private final JobHost host;
    private final boolean grant;
    private final List<Map<String, String>> dependencies = new ArrayList<>();
    private final Set<String> openedConnectionIds = new HashSet<>();

    public JobCheck(JobText text, JobHost host, boolean grant) {
        this.text = text;
        this.jobProblems = text.findings;
        this.host = host;
        this.grant = grant;
        ZonedDateTime start = ZonedDateTime.now(host.zone());
        // The readable part of a faulty job is checked too, so that all problems are reported at once.
        RenderedJob guessed = new JobReader(text, host, start, -1, JobReader.PLACEHOLDER_FACTS).read();
        if (guessed != null && !guessed.db().url().isEmpty()) {
            try (CommandSessions commandSessions = new CommandSessions(host)) {
                jobProblems.runOrRecord(
                        0,
                        () -> check(
                                requireNonNullElse(
                                        new JobReader(text, host, start, -1, JobRun.liveFacts(commandSessions)).read(),
                                        guessed),
                                commandSessions));
            }
        }
    }

    public List<JobProblems.JobProblem> findings() {
        return jobProblems.list();
    }

    /** Returns the sources, the targets and the database itself, since a routine may touch any of its tables. */
    public List<Map<String, String>> dependencies() {
        return dependencies;
    }

    private RenderedJob check(RenderedJob plan, CommandSessions commandSessions) {
        Session session = commandSessions.sessionFor(plan.db(), plan.settings());
        openedConnectionIds.add(plan.db().id());
        runHook(session, plan.jobHooks(), Hook.AFTER_OPEN);
        runHook(session, plan.jobHooks(), Hook.BEFORE_VALIDATE);
        if (grant
                && Stream.concat(plan.sources().stream(), plan.targets().stream())
                        .anyMatch(jobTableReference ->
                                plan.connections().apply(jobTableReference.db()).runtimeUser() == null)) {
            jobProblems.add(0, "--grant needs a runtime-user in the connection of each source and target.");
        }
        plan.sources().forEach(jobTableReference -> checkTable(plan, jobTableReference, false, commandSessions));
        plan.targets().forEach(jobTableReference -> checkTable(plan, jobTableReference, true, commandSessions));
        dependencies.add(new TreeMap<>(Map.of("kind", "unknown", "db", plan.db().id())));
        if (!plan.settings().isOn(JobKey.MAKE_FOLDERS)) {
            jobProblems.runOrRecord(0, () -> JobOutputs.createSinks(plan.settings(), host, null));
        }
        Check check = session.check(plan.db().runtimeUser());
        boolean allRead = plan.stepCount() == text.root.get("steps").items().size();
        boolean makesTables = check.waitsForHook(plan.job());
        if (makesTables) {
            host.note(
                    "Hook before-loop makes something, and does not run in a check, so the SQL that comes after it is not prepared.");
        }
        List<Field> fields = makesTables
                        && plan.settings().has(JobKey.QUERY)
                        && !plan.settings().has(JobKey.QUERY_DB)
                ? null
                : inputFields(plan, commandSessions);
        check.job(plan.job(), allRead ? fields : null);
        jobProblems.runOrRecord(
                0,
                () -> check.checkpointTables(
                        plan.job(),
                        FileInput.hasAutomaticCheckpoint(plan.settings()),
                        new InputFiles(plan.settings()).hasFolderOrPattern()));
        check.findings()
                .forEach(finding -> jobProblems.add(
                        plan.lineByStepName().getOrDefault(finding.step(), 0),
                        finding.step() == null || plan.stepCount() == 1 ? "" : "Step " + finding.step() + ": ",
                        finding.message()));
        if (plan.settings().has(JobKey.PAUSE_WHILE)) {
            Check pause = session.check(null);
            pause.query(plan.settings().text(JobKey.PAUSE_WHILE, ""));
            pause.findings()
                    .forEach(finding -> jobProblems.add(
                            text.root.get(JobKey.PAUSE_WHILE.keyName()).line(), finding.message()));
        }
        runHook(session, plan.jobHooks(), Hook.AFTER_VALIDATE);
        return plan;
    }

    private void runHook(Session session, Map<Hook, String> hooks, Hook hook) {
        try {
            Optional.ofNullable(hooks.get(hook)).ifPresent(sql -> session.runHook(hook, sql));
        } catch (CallpipeException e) {
            jobProblems.add(text.root.get("hooks").get(hook.word()).line(), e.message());
        }
    }

    private Session open(RenderedJob plan, ConnectionSpec db, CommandSessions commandSessions) {
        Session session = commandSessions.sessionFor(db, plan.settings());
        if (openedConnectionIds.add(db.id())) {
            runHook(session, plan.hooksByConnection().apply(db), Hook.AFTER_OPEN);
        }
        return session;
    }

    private void checkTable(
            RenderedJob plan, JobTableReference jobTableReference, boolean isTarget, CommandSessions commandSessions) {
        jobProblems.runOrRecord(jobTableReference.line(), () -> {
            ConnectionSpec db = plan.connections().apply(jobTableReference.db());
            Session session = open(plan, db, commandSessions);
            String name = isTarget
                    ? jobTableReference.table()
                    : session.syntax().renameSchemas(jobTableReference.table(), db.schemas());
            dependencies.add(
                    new TreeMap<>(Map.of("kind", isTarget ? "target" : "source", "db", db.id(), "table", name)));
            Check check = grant
                    ? session.check(db.runtimeUser()).grantOn(name, isTarget)
                    : session.check(db.runtimeUser()).table(name, isTarget);
            check.findings().forEach(finding -> jobProblems.add(jobTableReference.line(), finding.message()));
            return check;
        });
    }

    /**
     * Returns the input's fields, or null if they cannot be known without running something or reading standard input.
     */
    private @Nullable List<Field> inputFields(RenderedJob plan, CommandSessions commandSessions) {
        if (plan.settings().has(JobKey.QUERY)) {
            Session session = open(plan, plan.connection(JobKey.QUERY_DB), commandSessions);
            Check check = session.check(null);
            List<Field> fields = check.query(JobRun.inputQuerySql(plan, session));
            check.findings()
                    .forEach(finding -> jobProblems.add(text.root.get("query").line(), finding.message()));
            if (fields == null && check.findings().isEmpty()) {
                host.note("The query's fields are known only once it runs, so the steps' parameters are not checked.");
            }
            return fields;
        }
        if (!plan.hasInput() || InputFiles.isStandardInput(plan.settings())) {
            return plan.hasInput() ? null : List.of();
        }
        return jobProblems.runOrRecord(text.root.get("in").line(), () -> {
            try (Source source = requireNonNull(JobRun.openSource(plan, host))) {
                return source.isBlank() ? null : source.fields();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }
}
