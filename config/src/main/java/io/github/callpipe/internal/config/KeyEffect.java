package io.github.callpipe.internal.config;

import io.github.callpipe.Job;
import io.github.callpipe.Step;
import org.jspecify.annotations.Nullable;
import static java.util.Objects.requireNonNull;

import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** Says which method of the library a {@link Key} stands for. A key without an effect is read by a front end itself. */
record KeyEffect(Change<Job> onJob, Change<Step> onStep, Change<Step.OfCall> onCall) {
    static final KeyEffect NONE = new KeyEffect(unchanged(), unchanged(), unchanged());

    /** Returns a copy of a job or a step with the key's value applied. */
    interface Change<T> {
        T apply(T target, Settings settings, Key key);
    }

    interface Getter<V> {
        @Nullable V get(Settings settings, Key key);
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
        return (target, settings, key) -> Jobs.each(target, settings.pairs(key), (changed, pair) -> setter.set(changed, pair.getKey(), String.valueOf(pair.getValue())));
    }

    static <T> Change<T> ifOn(UnaryOperator<T> setter) {
        return (target, settings, key) -> settings.isOn(key) ? setter.apply(target) : target;
    }

    static <T> Change<T> ifChosen(String choice, UnaryOperator<T> setter) {
        return (target, settings, key) -> choice.equals(settings.text(key)) ? setter.apply(target) : target;
    }
}
