package io.github.callpipe.internal.job;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a call's results become output.
 *
 * @param name the field name of the scalar result, or empty to drop the result
 * @param resultSetNumber the 1-based number of the result set that supplies the rows
 * @param fields the result columns to keep, or null to keep all columns
 */
public record ResultSpec(
        String name,
        @Nullable String type,
        int resultSetNumber,
        List<String> nest,
        @Nullable List<FieldSpec> fields,
        boolean keepEmpty,
        boolean unnest,
        boolean outValuesLast) {

    public static final String DEFAULT_NAME = "result";

    public ResultSpec {
        if (resultSetNumber < 1) {
            throw JobErrors.refused(Setting.RESULT_SET, " must be 1 or more.");
        }
        if (!nest.isEmpty() && (resultSetNumber > 1 || outValuesLast)) {
            throw JobErrors.refused(
                    Setting.NEST,
                    " gives one row per call, with every result set in it, so it can be used with neither ",
                    Setting.RESULT_SET,
                    " nor ",
                    Setting.OUT_VALUES,
                    " last.");
        }
        if (nest.stream().anyMatch(String::isBlank)) {
            throw JobErrors.refused(Setting.NEST, " needs a name for each result set, such as head and lines.");
        }
    }

    Map<String, Object> toJobKeys() {
        Map<String, Object> keys = new LinkedHashMap<>();
        if (!name.equals(DEFAULT_NAME)) {
            keys.put("result", name);
        }
        if (type != null) {
            keys.put("result-type", type);
        }
        if (resultSetNumber > 1) {
            keys.put("result-set", (long) resultSetNumber);
        }
        if (!nest.isEmpty()) {
            keys.put("nest", nest);
        }
        if (fields != null) {
            keys.put("field", fields.stream().map(FieldSpec::text).toList());
        }
        if (keepEmpty) {
            keys.put("keep-empty", true);
        }
        if (unnest) {
            keys.put("unnest", true);
        }
        if (outValuesLast) {
            keys.put("out-values", "last");
        }
        return keys;
    }
}
