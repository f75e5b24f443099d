package io.github.callpipe.internal.plan.match;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.message.MessageText;
import java.util.List;
import java.util.Map;

/**
 * The result of matching the input to one routine's parameters.
 *
 * @param suppliedCount how many of the user's values the routine uses
 * @param fillsCompositeImplicitly whether a composite is filled from fields without the user having asked for that
 * @param mismatches the reasons why this cannot be the intended routine
 * @param callErrors the reasons why the routine cannot be called even if it is the intended routine
 */
public record RoutineMatch(
        Routine routine,
        List<ParameterBinding> bindings,
        Map<Parameter, String> outFieldNames,
        int suppliedCount,
        boolean fillsCompositeImplicitly,
        List<MessageText> mismatches,
        List<MessageText> callErrors,
        List<String> notes) {

    /** Returns the index of the input field that supplies the parameter, or -1 if no single field does. */
    public int fieldIndexOf(Parameter parameter) {
        return bindings.stream()
                .filter(parameterBinding -> parameterBinding.parameter().equals(parameter))
                .mapToInt(ParameterBinding::fieldIndex)
                .findFirst()
                .orElse(-1);
    }

    /** Returns the output field for the value of an OUT parameter. */
    public Field outField(Parameter out) {
        return out.field().renamed(outFieldNames.getOrDefault(out, out.field().name()));
    }

    public List<Parameter> sentParameters() {
        return bindings.stream().map(ParameterBinding::parameter).toList();
    }
}
