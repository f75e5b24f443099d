package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.job.ParamSpec;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.routine.RoutineKind;
import io.github.callpipe.internal.value.Spelling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes the parts of a job that settings describe. */
public final class Jobs {
    private Jobs() {}

    /** Refuses a value that is wrong whatever the other keys say, so that its own line can be named. */
    static Settings checked(Key key, Settings settings) {
        if (key.group() == Key.Group.TRANSACTIONS && key != Key.MAX_REJECTS && key != Key.START_OVER) {
            Settings alone = new Settings();
            alone.override(settings, key::equals);
            try {
                policy(alone, false);
            } catch (Problem e) {
                settings.remove(key);
                throw e;
            }
        }
        return settings;
    }

    static Spelling spelling(Settings settings) {
        String locale = settings.text(Key.LOCALE);
        return new Spelling(locale == null ? null : Spelling.locale(locale), settings.text(Key.DATE_FORMAT));
    }

    /** @param folder where the paths of script files start */
    static ScriptSpec script(Settings settings, Path folder) {
        Path allowed = requireNonNullElse(settings.path(Key.SQL_DIR), folder);
        if (settings.has(Key.SQL_DIR) && (!settings.isOn(Key.FROM_FILE) || !Files.isDirectory(allowed))) {
            throw Problem.refused("--sql-dir must be a folder, and goes with --from-file.");
        }
        return new ScriptSpec(
                settings.text(Key.SQL),
                settings.text(Key.SQL_FIELD),
                settings.isOn(Key.FROM_FILE) ? new ScriptSpec.Folders(folder, allowed) : null,
                settings.isOn(Key.SINGLE),
                ScriptSpec.counts(settings.has(Key.COUNTS) ? settings.list(Key.COUNTS) : ScriptSpec.COUNTS));
    }

    /** Those of a job file come read already. */
    private static List<FieldSpec> fields(Settings settings) {
        List<?> items = (List<?>) requireNonNull(settings.all().get(Key.FIELD));
        return items.stream().allMatch(String.class::isInstance)
                ? FieldSpec.parse(settings.list(Key.FIELD))
                : items.stream().map(FieldSpec.class::cast).toList();
    }

    static CallSpec call(String routine, Settings settings) {

        ResultSpec results = new ResultSpec(
                settings.text(Key.RESULT, ResultSpec.DEFAULT_NAME),
                settings.text(Key.RESULT_TYPE),
                requireNonNullElse(settings.count(Key.RESULT_SET), 1),
                settings.list(Key.NEST),
                settings.has(Key.FIELD) ? fields(settings) : null,
                settings.isOn(Key.KEEP_EMPTY),
                settings.isOn(Key.UNNEST),
                "last".equals(settings.text(Key.OUT_VALUES)));
        return new CallSpec(
                routine,
                kind(settings),
                names(settings, Key.MAP),
                settings.pairs(Key.ARG),
                names(settings, Key.AS),
                !settings.isOn(Key.NO_MATCH),
                settings.has(Key.PARAM) ? ParamSpec.parse(settings.list(Key.PARAM)) : null,
                results);
    }

    private static Map<String, String> names(Settings settings, Key key) {
        Map<String, String> names = new LinkedHashMap<>();
        settings.pairs(key).forEach((parameter, field) -> names.put(parameter, String.valueOf(field)));
        return names;
    }

    public static @Nullable RoutineKind kind(Settings settings) {
        String kind = settings.text(Key.KIND);
        return kind == null ? null : RoutineKind.valueOf(kind.toUpperCase(Locale.ROOT));
    }

    /** @param executes whether a step is a written-out call, which by default gets a commit for each row */
    static Policy policy(Settings settings, boolean executes) {
        if (settings.has(Key.MAX_REJECTS) && !settings.has(Key.REJECTS)) {
            throw Problem.refused("--max-rejects bounds the rejects, so it needs --rejects FILE.");
        }
        return new Policy(
                Commit.parse(settings.text(Key.COMMIT, executes ? "1" : "auto")),
                settings.isOn(Key.DRY_RUN),
                settings.count(Key.BATCH),
                requireNonNullElse(settings.count(Key.RETRIES), Policy.DEFAULT_RETRIES),
                settings.seconds(Key.TIMEOUT),
                settings.number(Key.MAX_REJECTS),
                OnError.parse(settings.pairs(Key.ON_ERROR)),
                "abort".equals(settings.text(Key.ON_STOP)) ? OnStop.ABORT : OnStop.CANCEL,
                settings.text(Key.CHECKPOINT),
                settings.isOn(Key.START_OVER),
                requireNonNullElse(settings.count(Key.PARALLEL), 1),
                settings.text(Key.KEY));
    }

    static Range range(Settings settings) {
        return new Range(
                requireNonNullElse(settings.number(Key.FROM_ROW), 1L),
                requireNonNullElse(settings.number(Key.LIMIT), Long.MAX_VALUE),
                settings.has(Key.SKIP_ROWS) ? RowSet.parse(settings.text(Key.SKIP_ROWS, "")) : RowSet.NONE);
    }
}
