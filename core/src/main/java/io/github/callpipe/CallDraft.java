package io.github.callpipe;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.ParamSpec;
import io.github.callpipe.internal.job.ResultSpec;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The mutable settings of a call step, from which a {@link CallSpec} is built. */
final class CallDraft extends CopyOnWriteDraft {
    private final String routine;
    Routine.@Nullable Kind kind;
    Map<String, String> map = Map.of();
    Map<String, @Nullable Object> arg = Map.of();
    Map<String, String> as = Map.of();
    boolean matchesByName = true;
    List<String> defaults = List.of();

    @Nullable
    Boolean failsIfEmpty;

    @Nullable
    List<ParamSpec> params;

    @Nullable
    List<String> types;

    String result = ResultSpec.DEFAULT_NAME;

    @Nullable
    String resultType;

    int resultSet = 1;
    List<String> nest = List.of();

    @Nullable
    List<FieldSpec> fields;

    boolean keepEmpty;
    boolean unnest;
    boolean outValuesLast;

    CallDraft(String routine) {
        this.routine = routine;
    }

    CallDraft copy() {
        return copy(CallDraft.class);
    }

    CallSpec spec() {
        return new CallSpec(
                routine,
                kind,
                map,
                toRowValues(arg),
                as,
                matchesByName,
                defaults,
                types,
                params,
                new ResultSpec(result, resultType, resultSet, nest, fields, keepEmpty, unnest, outValuesLast));
    }
}
