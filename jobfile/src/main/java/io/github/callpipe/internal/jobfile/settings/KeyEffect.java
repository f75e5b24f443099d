package io.github.callpipe.internal.jobfile.settings;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.Job;
import io.github.callpipe.Step;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Says which method of the library a {@link JobKey} stands for. A key without an effect is read by a front end itself. */
public record KeyEffect(Change<Job> onJob, Change<Step> onStep, Change<Step.OfCall> onCall) {
    static final KeyEffect NONE = new KeyEffect(unchanged(), unchanged(), unchanged());

    /** Returns a copy of a job or a step with the key's value applied. */
    public interface Change<T> {
        T apply(T target, JobSettings settings, JobKey key);
    }

    interface Getter<V> {
        @Nullable
        V get(JobSettings settings, JobKey key);
    }

    interface PairSetter<T> {
        T set(T target, String name, String value);
    }

    static KeyEffect ofJob(Change<Job> change) {
        return new KeyEffect(change, unchanged(), unchanged());
    }

    static KeyEffect ofStep(Change<Step> change) {
        return new KeyEffect(unchanged(), change, unchanged());
    }

    static KeyEffect ofCall(Change<Step.OfCall> change) {
        return new KeyEffect(unchanged(), unchanged(), change);
    }

    private static <T> Change<T> unchanged() {
        return (target, settings, key) -> target;
    }

    static <T, V> Change<T> passing(Getter<V> getter, BiFunction<T, V, T> setter) {
        return (target, settings, key) -> setter.apply(target, requireNonNull(getter.get(settings, key)));
    }

    static <T> Change<T> passingText(BiFunction<T, String, T> setter) {
        return (target, settings, key) -> setter.apply(target, settings.text(key, ""));
    }

    static <T> Change<T> passingPairs(PairSetter<T> setter) {
        return (target, settings, key) -> each(
                target,
                settings.pairs(key),
                (changed, pair) -> setter.set(changed, pair.getKey(), String.valueOf(pair.getValue())));
    }

    static <T> Change<T> ifOn(UnaryOperator<T> setter) {
        return (target, settings, key) -> settings.isOn(key) ? setter.apply(target) : target;
    }

    static <T> Change<T> ifChosen(String choice, UnaryOperator<T> setter) {
        return (target, settings, key) -> choice.equals(settings.text(key)) ? setter.apply(target) : target;
    }

    /** A result column that a job file declares as a mapping. */
    public record ResultColumn(
            String name,
            @Nullable String type,
            @Nullable String format,
            @Nullable Integer length,
            @Nullable Integer precision) {}

    static Step.OfCall withArguments(Step.OfCall step, JobSettings settings, JobKey key) {
        return each(step, settings.pairs(key), (changed, pair) -> changed.arg(pair.getKey(), pair.getValue()));
    }

    static Step.OfCall withDefaults(Step.OfCall step, JobSettings settings, JobKey key) {
        return settings.list(key).stream().reduce(step, Step.OfCall::useDefault, (one, other) -> other);
    }

    static Step.OfCall withColumns(Step.OfCall step, JobSettings settings, JobKey key) {
        Step.OfCall made = step.fields();
        for (Object item : (List<?>) requireNonNull(settings.all().get(key))) {
            made = item instanceof ResultColumn column
                    ? made.field(column.name(), column.type(), column.format(), column.length(), column.precision())
                    : made.field(String.valueOf(item));
        }
        return made;
    }

    static Job withMaxRejects(Job job, String given) {
        String text = given.strip();
        if (text.matches("\\d{1,18}")) {
            return job.maxRejects(Long.parseLong(text));
        }
        JobErrors.require(
                text.matches("(\\d{1,9}([.,]\\d{1,9})?|\\.\\d{1,9})\\h?%"),
                JobKey.MAX_REJECTS,
                " takes a whole number, 0 or more, or a percentage such as 0.5%; not " + Words.quoted(given) + ".");
        return job.maxRejectsPercent(
                new BigDecimal(text.replaceAll("[\\h%]", "").replace(',', '.')));
    }

    static Job withCommit(Job job, String given) {
        String word = Words.lower(given);
        JobErrors.require(
                word.matches("auto|end|(?!0+$)\\d{1,18}"),
                JobKey.COMMIT,
                " takes auto, end, or a number of rows from 1 up.");
        return word.equals("auto")
                ? job.commitAuto()
                : word.equals("end") ? job.commitAtEnd() : job.commitEvery(Long.parseLong(word));
    }

    public static <T, K, V extends @Nullable Object> T each(
            T start, Map<K, V> pairs, BiFunction<T, Map.Entry<K, V>, T> change) {
        T made = start;
        for (Map.Entry<K, V> pair : pairs.entrySet()) {
            made = change.apply(made, pair);
        }
        return made;
    }
}
