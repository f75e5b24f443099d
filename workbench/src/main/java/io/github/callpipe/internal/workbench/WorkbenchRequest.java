package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.Job;
import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.jobfile.JobPlanner;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.server.ServedCatalog;
import io.github.callpipe.internal.server.SessionPool;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.io.Source;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the page asks to run.
 *
 * @param flags the settings, in the same form as a command's flags
 * @param upload the input file, or null for a single call from the form
 * @param values the form's values: a routine's arguments, or the fields of a job's single row
 */
record WorkbenchRequest(
        ServedCatalog site,
        RoutineOrJob target,
        JobSettings flags,
        JobPlanner.PlannedJob plan,
        @Nullable Upload upload,
        Map<String, @Nullable Object> values,
        boolean rejectsFailingRows) {
    // The page may set only these keys, none of which names a file or a connection.
    private static final List<JobKey> CALL_KEYS = List.of(
            JobKey.KIND,
            JobKey.NO_MATCH,
            JobKey.RESULT,
            JobKey.RESULT_TYPE,
            JobKey.FIELD,
            JobKey.KEEP_EMPTY,
            JobKey.RESULT_SET,
            JobKey.WHEN,
            JobKey.FAIL_IF);
    private static final List<JobKey> RUN_KEYS = List.of(JobKey.TIMEOUT, JobKey.ON_STOP, JobKey.DRY_RUN);
    static final List<JobKey> FILE_KEYS = List.of(
            JobKey.ENCODING,
            JobKey.DELIMITER,
            JobKey.HEADER_ROW,
            JobKey.HEADER_LINES,
            JobKey.SKIP_FOOTER,
            JobKey.PAD_ROWS,
            JobKey.HIDDEN_ROWS,
            JobKey.SHEET,
            JobKey.LOCALE,
            JobKey.DATE_FORMAT,
            JobKey.PER,
            JobKey.FROM_ROW,
            JobKey.COMMIT);

    /**
     * The routine or job to run.
     *
     * @param kind "procedure", "function" or "job"
     */
    record RoutineOrJob(String name, String kind) {
        static RoutineOrJob of(JsonObjectView jsonObjectView) {
            String name = jsonObjectView.text("name");
            if (name == null) {
                throw new HttpProblem(400, "The body must have the name of a routine or a job.");
            }
            return new RoutineOrJob(
                    name, Optional.ofNullable(jsonObjectView.text("kind")).orElse(""));
        }

        boolean isJob() {
            return kind.equals("job");
        }

        Routine.@Nullable Kind routineKind() {
            return Stream.of(Routine.Kind.values())
                    .filter(one -> one.word().equals(kind))
                    .findFirst()
                    .orElse(null);
        }

        /**
         * Runs the callback with a session. A job's session is not restricted, because a served job may call routines
         * that are not exposed.
         */
        <T> T inSession(ServedCatalog servedCatalog, SessionPool.SessionCallback<T> sessionCallback)
                throws IOException {
            return isJob()
                    ? servedCatalog.pool(servedCatalog.planJob(name).database()).withSession(sessionCallback)
                    : servedCatalog.withExposedSession(sessionCallback);
        }
    }

    static WorkbenchRequest of(JsonObjectView jsonObjectView, ServedCatalog servedCatalog, @Nullable Upload upload) {
        RoutineOrJob routineOrJob = RoutineOrJob.of(jsonObjectView);
        JobSettings flags = routineOrJob.isJob() ? new JobSettings() : servedCatalog.defaults();
        Stream.of(
                        RUN_KEYS,
                        routineOrJob.isJob() ? List.<JobKey>of() : CALL_KEYS,
                        upload == null ? List.<JobKey>of() : FILE_KEYS)
                .flatMap(List::stream)
                .forEach(key -> jsonObjectView.texts(key.keyName()).forEach(text -> flags.add(key, text)));
        Map<String, @Nullable Object> values = jsonObjectView.editorValues("values");
        JobPlanner.PlannedJob plan;
        if (routineOrJob.isJob()) {
            // Values typed in a form do not follow the locale and date format of the job's files.
            plan = ServedCatalog.forRequest(servedCatalog.planJob(routineOrJob.name()))
                    .without(upload == null ? List.of(JobKey.LOCALE, JobKey.DATE_FORMAT) : List.of(JobKey.IN_FORMAT))
                    .with(flags);
        } else {
            Stream.of(JobKey.WHEN, JobKey.FAIL_IF)
                    .filter(flags::has)
                    .forEach(key -> PageConditionValidator.check(key, flags.text(key, "")));
            jsonObjectView
                    .editorValues("map")
                    .forEach((parameter, field) -> flags.setPair(JobKey.MAP, parameter, field));
            values.forEach((parameter, value) -> flags.setPair(JobKey.ARG, parameter, value));
            plan = servedCatalog.planCall(routineOrJob.name(), flags);
        }
        return new WorkbenchRequest(
                servedCatalog,
                routineOrJob,
                flags,
                plan,
                upload,
                values,
                upload != null && jsonObjectView.isOn("rejects"));
    }

    boolean isDryRun() {
        return plan.settings().isOn(JobKey.DRY_RUN);
    }

    /** Returns the job without the page's condition, so that every row's arguments are converted and checked. */
    Job unconditionalJob() {
        return target.isJob() ? plan.job() : plan.without(List.of(JobKey.WHEN)).job();
    }

    long firstRow() {
        return Objects.requireNonNullElse(plan.settings().number(JobKey.FROM_ROW), 1L);
    }

    boolean commitsOnce() {
        return plan.settings().text(JobKey.COMMIT, "").equalsIgnoreCase("end");
    }

    PageWording wording() {
        return upload == null ? PageWording.OF_FORM : PageWording.OF_FILE;
    }

    /** Opens the input rows. Returns null if the steps run once, without a row. */
    @Nullable
    Source openInput(NoteListener noteListener) {
        if (upload != null || !target.isJob() || values.isEmpty()) {
            return upload == null ? null : upload.rows(plan.settings(), noteListener);
        }
        // Typed text is treated like a CSV cell, so it may be the text of a JSON value.
        List<Field> fields = values.entrySet().stream()
                .map(value -> new Field(value.getKey(), value.getValue() instanceof String ? Type.TEXT : Type.ANY))
                .toList();
        return Source.of(
                fields, List.<@Nullable Object[]>of(values.values().toArray()).iterator(), 1);
    }

    /** Works like {@link #openInput}, but returns one row with no fields instead of null. */
    Source openInputOrEmptyRow() {
        return requireNonNullElseGet(
                openInput(NoteListener.NONE),
                () -> Source.of(
                        List.of(), List.<@Nullable Object[]>of(new Object[0]).iterator(), 1));
    }

    <T> T inSession(SessionPool.SessionCallback<T> sessionCallback) throws IOException {
        return target.inSession(site, sessionCallback);
    }

    /**
     * Returns a text that identifies the job or overload. It is empty for a read-only routine, whose calls may be
     * repeated freely.
     */
    String targetId() throws IOException {
        if (target.isJob()) {
            return "job " + target.name();
        }
        Description known = inSession(
                session -> session.catalog().describe(session.catalog().findOne(target.name(), target.routineKind())));
        return known.onlyReads()
                ? ""
                : known.routine().kind().word() + " " + known.routine().exactName(true);
    }

    /** Returns a short description of the input, for display. */
    String inputLabel() {
        return upload != null
                ? upload.name()
                : values.entrySet().stream()
                        .limit(6)
                        .map(value -> value.getKey() + " = " + ValueText.forMessage(value.getValue()))
                        .collect(joining(", ", "", values.size() > 6 ? ", …" : ""));
    }
}
