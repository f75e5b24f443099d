package io.github.callpipe.internal.plan;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.shared.Text;
import java.util.List;
import java.util.Map;

/**
 * How well the input supplies one routine.
 *
 * @param supplied how many of the user's values it uses
 * @param fills whether a composite is filled from fields without the user having said so
 * @param gaps why it cannot be the routine that is meant
 * @param doubts why it cannot be called, even if it is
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

    /** The index of the input field that supplies the parameter, or -1. */
    public int fieldOf(Parameter parameter) {
        return bindings.stream()
                .filter(binding -> binding.parameter().equals(parameter))
                .mapToInt(Binding::field)
                .findFirst()
                .orElse(-1);
    }

    /** The field for the value of an OUT parameter. */
    public Field outField(Parameter out) {
        return out.field().renamed(fieldNames.getOrDefault(out, out.field().name()));
    }

    public List<Parameter> sent() {
        return bindings.stream().map(Binding::parameter).toList();
    }
}
