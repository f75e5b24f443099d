package io.github.callpipe.internal.workbench;

import io.github.callpipe.internal.shared.ValueText;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Planner;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.server.Pool;
import io.github.callpipe.internal.server.Site;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Words;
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
record Work(
        Site site,
        Target target,
        Settings flags,
        Planner.Plan plan,
        @Nullable Upload upload,
        Map<String, @Nullable Object> values,
        boolean setsAside) {
    // The page may set only these keys, none of which names a file or a connection.
    private static final List<Key> OF_CALL = List.of(
            Key.KIND,
            Key.NO_MATCH,
            Key.RESULT,
            Key.RESULT_TYPE,
            Key.FIELD,
            Key.KEEP_EMPTY,
            Key.RESULT_SET,
            Key.WHEN,
            Key.FAIL_IF);
    private static final List<Key> OF_RUN = List.of(Key.TIMEOUT, Key.ON_STOP, Key.DRY_RUN);
    static final List<Key> OF_FILE = List.of(
            Key.ENCODING,
            Key.DELIMITER,
            Key.HEADER_ROW,
            Key.HEADER_LINES,
            Key.SKIP_FOOTER,
            Key.PAD_ROWS,
            Key.HIDDEN_ROWS,
            Key.SHEET,
            Key.LOCALE,
            Key.DATE_FORMAT,
            Key.PER,
            Key.FROM_ROW,
            Key.COMMIT);

    /**
     * The routine or job to run.
     *
     * @param kind "procedure", "function" or "job"
     */
    record Target(String name, String kind) {
        static Target of(Asked asked) {
            String name = asked.text("name");
            if (name == null) {
                throw new HttpProblem(400, "The body must have the name of a routine or a job.");
            }
            return new Target(name, Optional.ofNullable(asked.text("kind")).orElse(""));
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
        <T> T inSession(Site site, Pool.Use<T> use) throws IOException {
            return isJob() ? site.pool(site.job(name).database()).use(use) : site.exposed(use);
        }
    }

    static Work of(Asked asked, Site site, @Nullable Upload upload) {
        Target target = Target.of(asked);
        Settings flags = target.isJob() ? new Settings() : site.defaults();
        Stream.of(OF_RUN, target.isJob() ? List.<Key>of() : OF_CALL, upload == null ? List.<Key>of() : OF_FILE)
                .flatMap(List::stream)
                .forEach(key -> asked.texts(key.word()).forEach(text -> flags.add(key, text)));
        Map<String, @Nullable Object> values = asked.values("values");
        Planner.Plan plan;
        if (target.isJob()) {
            // Values typed in a form do not follow the locale and date format of the job's files.
            plan = Site.forRequest(site.job(target.name()))
                    .without(upload == null ? List.of(Key.LOCALE, Key.DATE_FORMAT) : List.of(Key.IN_FORMAT))
                    .with(flags);
        } else {
            Stream.of(Key.WHEN, Key.FAIL_IF)
                    .filter(flags::has)
                    .forEach(key -> PlainCondition.check(key, flags.text(key, "")));
            asked.values("map").forEach((parameter, field) -> flags.setPair(Key.MAP, parameter, field));
            values.forEach((parameter, value) -> flags.setPair(Key.ARG, parameter, value));
            plan = site.call(target.name(), flags);
        }
        return new Work(site, target, flags, plan, upload, values, upload != null && asked.isOn("rejects"));
    }

    boolean isDry() {
        return plan.settings().isOn(Key.DRY_RUN);
    }

    long firstRow() {
        return Objects.requireNonNullElse(plan.settings().number(Key.FROM_ROW), 1L);
    }

    boolean commitsOnce() {
        return plan.settings().text(Key.COMMIT, "").equalsIgnoreCase("end");
    }

    PageWording wording() {
        return upload == null ? PageWording.OF_FORM : PageWording.OF_FILE;
    }

    /** Opens the input rows. Returns null if the steps run once, without a row. */
    @Nullable
    Source rows(Notes notes) {
        if (upload != null || !target.isJob() || values.isEmpty()) {
            return upload == null ? null : upload.rows(plan.settings(), notes);
        }
        // Typed text is treated like a CSV cell, so it may be the text of a JSON value.
        List<Field> fields = values.entrySet().stream()
                .map(value -> new Field(value.getKey(), value.getValue() instanceof String ? Type.TEXT : Type.ANY))
                .toList();
        return Source.of(
                fields, List.<@Nullable Object[]>of(values.values().toArray()).iterator(), 1);
    }

    /** Works like {@link #rows}, but returns one row with no fields instead of null. */
    Source rowsOrOneCall() {
        return requireNonNullElseGet(
                rows(Notes.NONE),
                () -> Source.of(
                        List.of(), List.<@Nullable Object[]>of(new Object[0]).iterator(), 1));
    }

    <T> T inSession(Pool.Use<T> use) throws IOException {
        return target.inSession(site, use);
    }

    /**
     * Returns a text that identifies the job or overload. It is empty for a read-only routine, whose calls may be
     * repeated freely.
     */
    String routine() throws IOException {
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
    String input() {
        return upload != null
                ? upload.name()
                : values.entrySet().stream()
                        .limit(6)
                        .map(value -> value.getKey() + " = " + ValueText.forMessage(value.getValue()))
                        .collect(joining(", ", "", values.size() > 6 ? ", …" : ""));
    }
}
