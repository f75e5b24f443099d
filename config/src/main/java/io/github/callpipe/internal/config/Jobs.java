package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.job.ParamSpec;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.routine.RoutineKind;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes the job that settings describe. */
public final class Jobs {
    private Jobs() {}

    public static Job call(String routine, Settings settings) {
        return new Job(callSpec(routine, settings), policy(settings), range(settings));
    }

    private static CallSpec callSpec(String routine, Settings settings) {
        Map<String, String> map = new LinkedHashMap<>();
        settings.pairs(Key.MAP).forEach((parameter, field) -> map.put(parameter, String.valueOf(field)));
        ResultSpec results = new ResultSpec(
                settings.text(Key.RESULT, ResultSpec.DEFAULT_NAME),
                settings.text(Key.RESULT_TYPE),
                requireNonNullElse(settings.count(Key.RESULT_SET), 1),
                settings.list(Key.NEST),
                settings.has(Key.FIELD) ? FieldSpec.parse(settings.list(Key.FIELD)) : null,
                settings.isOn(Key.KEEP_EMPTY),
                settings.isOn(Key.UNNEST),
                "last".equals(settings.text(Key.OUT_VALUES)));
        return new CallSpec(
                routine,
                kind(settings),
                map,
                settings.pairs(Key.ARG),
                settings.has(Key.PARAM) ? ParamSpec.parse(settings.list(Key.PARAM)) : null,
                results);
    }

    public static @Nullable RoutineKind kind(Settings settings) {
        String kind = settings.text(Key.KIND);
        return kind == null ? null : RoutineKind.valueOf(kind.toUpperCase(Locale.ROOT));
    }

    private static Policy policy(Settings settings) {
        if (settings.has(Key.MAX_REJECTS) && !settings.has(Key.REJECTS)) {
            throw Problem.refused("--max-rejects bounds the rejects, so it needs --rejects FILE.");
        }
        return new Policy(
                Commit.parse(settings.text(Key.COMMIT, "auto")),
                settings.isOn(Key.DRY_RUN),
                settings.count(Key.BATCH),
                requireNonNullElse(settings.count(Key.RETRIES), Policy.DEFAULT_RETRIES),
                settings.seconds(Key.TIMEOUT),
                settings.number(Key.MAX_REJECTS),
                "abort".equals(settings.text(Key.ON_STOP)) ? OnStop.ABORT : OnStop.CANCEL,
                settings.text(Key.CHECKPOINT),
                settings.isOn(Key.START_OVER));
    }

    private static Range range(Settings settings) {
        return new Range(
                requireNonNullElse(settings.number(Key.FROM_ROW), 1L),
                requireNonNullElse(settings.number(Key.LIMIT), Long.MAX_VALUE));
    }
}
