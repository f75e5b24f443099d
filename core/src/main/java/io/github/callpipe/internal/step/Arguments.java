package io.github.callpipe.internal.step;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.plan.Binding;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
import io.github.callpipe.internal.value.Spelling;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes a row's arguments. */
final class Arguments {
    private final Binding[] bindings;
    private final Converter[] converters;
    private final @Nullable Object[] constants;
    private @Nullable BadValue badConstant;

    Arguments(List<Binding> bindings, List<Field> fields, Literals literals, Spelling spelling) {
        this.bindings = bindings.toArray(Binding[]::new);
        this.converters = new Converter[bindings.size()];
        this.constants = new Object[bindings.size()];
        for (int i = 0; i < converters.length; i++) {
            Binding binding = this.bindings[i];
            Type source = binding.isConstant()
                    ? Type.TEXT
                    : fields.get(binding.field()).type();
            converters[i] = new Converter(source, binding.parameter().type(), literals, spelling);
            try {
                constants[i] = convert(i, binding.constant(), 0);
            } catch (BadValue e) {
                if (!fields.isEmpty()) {
                    throw Problem.refused(Setting.ARG, " would fail every row: " + e.getMessage() + ".", e.remedies());
                }
                badConstant = e;
            }
        }
    }

    /** Rows are readied ahead on one thread and replayed on another, and a converter learns from its column. */
    synchronized @Nullable Object[] of(Input row) {
        if (badConstant != null) {
            throw badConstant;
        }
        @Nullable Object[] arguments = constants.clone();
        for (int i = 0; i < arguments.length; i++) {
            if (!bindings[i].isConstant()) {
                arguments[i] = convert(i, row.values()[bindings[i].field()], row.number());
            }
        }
        return arguments;
    }

    private @Nullable Object convert(int index, @Nullable Object value, long row) {
        try {
            return converters[index].convert(value, row);
        } catch (BadValue e) {
            Parameter parameter = bindings[index].parameter();
            throw e.at(
                    "parameter " + parameter.label() + " (" + parameter.type().name() + ")");
        }
    }
}
