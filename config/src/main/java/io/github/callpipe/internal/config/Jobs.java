package io.github.callpipe.internal.config;

import java.util.function.Function;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.Step;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Words;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Builds the steps and the job that settings describe. */
public final class Jobs {

    private Jobs() {}

    /**
     * Refuses a value that is invalid regardless of the other keys, so that the error can name the value's own line.
     */
    static Settings checked(Key key, Settings settings) {
        if (!key.group().isOfStep() && key != Key.MAX_REJECTS && key != Key.ONCE_PER && key != Key.FILE_FIELD) {

            Settings alone = new Settings();
            alone.override(settings, key::equals);
            try {
                job(Job.of(), alone);
            } catch (CallpipeException e) {
                settings.remove(key);
                throw e;
            }
        }
        return settings;
    }

    /**
     * Builds a script step.
     *
     * @param folder the base folder of the paths of script files
     */
    static Step script(Settings settings, Path folder) {
        Path allowed = requireNonNullElse(settings.path(Key.SQL_DIR), folder);
        Problem.require(
                !settings.has(Key.SQL_DIR) || (settings.isOn(Key.FROM_FILE) && Files.isDirectory(allowed)),
                Key.SQL_DIR,
                " must be a folder, and needs ",
                Key.FROM_FILE,
                ".");
        Problem.require(
                settings.has(Key.SQL) != settings.has(Key.SQL_FIELD),
                "A script needs either ",
                Key.SQL,
                " or ",
                Key.SQL_FIELD,
                ".");
        Step.OfScript step = settings.has(Key.SQL)
                ? Step.script(settings.text(Key.SQL, ""))
                : Step.scriptIn(settings.text(Key.SQL_FIELD, ""));
        step = settings.isOn(Key.FROM_FILE) ? step.fromFiles(folder, allowed) : step;
        step = settings.isOn(Key.SINGLE) ? step.single() : step;
        return settings.has(Key.COUNTS) ? step.counts(settings.array(Key.COUNTS)) : step;
    }

static Step conditioned(Step step, Settings settings) {
return apply(step, settings, KeyEffect::onStep);
}

private static <T> T apply(T start, Settings settings, Function<KeyEffect, KeyEffect.Change<T>> change) {
return KeyEffect.each(start, settings.all(), (changed, setting) -> change.apply(setting.getKey().effect).apply(changed, settings, setting.getKey()));
}

    static Step select(String sql, Settings settings) {
        Problem.require(
                settings.list(Key.NEST).size() <= 1,
                "A select returns one result set, so ",
                Key.NEST,
                " takes one name.");
        Step.OfSelect step = settings.isOn(Key.KEEP_EMPTY) ? Step.select(sql).keepEmpty() : Step.select(sql);
        if (settings.has(Key.IF_EMPTY)) {
            step = "drop".equals(settings.text(Key.IF_EMPTY)) ? step.dropIfEmpty() : step.failIfEmpty();
        }
        for (String name : settings.list(Key.NEST)) {
            step = step.nest(name);
        }
        if (settings.all().get(Key.FIELD) instanceof List<?> columns) {
            step = step.fields();
            for (Object item : columns) {
                step = item instanceof KeyEffect.ResultColumn column
                        ? step.field(column.name(), column.type(), column.format(), column.length(), column.precision())
                        : step.field(String.valueOf(item));
            }
        }
        Job.of(step).validate();
        return step;
    }

    static Step call(String routine, Settings settings) {
        Step.OfCall step = apply(Step.call(routine), settings, KeyEffect::onCall);
Job.of(step).validate();
        return step;
    }







    public static Routine.@Nullable Kind kind(Settings settings) {
        String kind = settings.text(Key.KIND);
        return kind == null ? null : Routine.Kind.valueOf(kind.toUpperCase(Locale.ROOT));
    }

    /** Applies the settings that belong to no step, input or output, and refuses settings that conflict. */
    static Job job(Job steps, Settings settings) {
        Problem.require(
                !settings.has(Key.MAX_REJECTS) || settings.has(Key.REJECTS),
                Key.MAX_REJECTS,
                " limits the rejects, so it needs ",
                Key.REJECTS,
                ".");
        Problem.require(
                !settings.has(Key.FILE_FIELD)
                        || (InputFiles.areGiven(settings)
                                && !settings.text(Key.FILE_FIELD, "").isBlank()),
                Key.FILE_FIELD,
                " takes a field's name, and needs files from ",
                Key.IN,
                ".");
        for (Key needing : List.of(Key.CHECKPOINT, Key.ARCHIVE, Key.RESUME, Key.RETRY_REJECTS)) {
            Problem.require(
                    !settings.isOn(Key.NO_CHECKPOINT)
                            || !(needing.form() == Key.Form.SWITCH ? settings.isOn(needing) : settings.has(needing)),
                    "Pass either ",
                    Key.NO_CHECKPOINT,
                    " or ",
                    needing,
                    ".");
        }
        Job job = settings.has(Key.ARCHIVE) && !settings.has(Key.CHECKPOINT)
                ? steps.checkpoint(FileInput.checkpointForArchive(settings))
                : steps;
        return apply(job, settings, KeyEffect::onJob).validate();
}




}
