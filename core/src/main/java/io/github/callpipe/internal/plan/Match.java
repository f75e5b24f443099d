package io.github.callpipe.internal.plan;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.shared.Text;
import java.util.List;
import java.util.Map;

/**
 * The result of matching the input to one routine's parameters.
 *
 * @param supplied how many of the user's values the routine uses
 * @param fills whether a composite is filled from fields without the user having asked for that
 * @param gaps the reasons why this cannot be the intended routine
 * @param doubts the reasons why the routine cannot be called even if it is the intended routine
 */
public record Match(
        Routine routine,
        List<Binding> bindings,
        Map<Parameter, String> fieldNames,
        int supplied,
        boolean fills,
        List<Text> gaps,
        List<Text> doubts,
        List<String> notes) {

    /** Returns the index of the input field that supplies the parameter, or -1 if no single field does. */
    public int fieldOf(Parameter parameter) {
        return bindings.stream()
                .filter(binding -> binding.parameter().equals(parameter))
                .mapToInt(Binding::field)
                .findFirst()
                .orElse(-1);
    }

    /** Returns the output field for the value of an OUT parameter. */
    public Field outField(Parameter out) {
        return out.field().renamed(fieldNames.getOrDefault(out, out.field().name()));
    }

    public List<Parameter> sent() {
        return bindings.stream().map(Binding::parameter).toList();
    }
}
