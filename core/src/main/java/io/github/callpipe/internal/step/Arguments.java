package io.github.callpipe.internal.step;

import io.github.callpipe.internal.shared.ValueText;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.LoopProgram.Operand;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.plan.Argument;
import io.github.callpipe.internal.plan.Binding;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
import io.github.callpipe.internal.value.Spelling;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the arguments of a call from a row. Building is synchronized, because rows are prepared on one thread and
 * replayed on another, and a converter learns from the values in its column.
 */
final class Arguments {
    private interface Maker {
        /**
         * Builds one value.
         *
         * @param line the group's row from which an array element is built, or null outside an array element
         */
        @Nullable
        Object of(Input row, @Nullable Input line);
    }

    private final List<Binding> bindings;
    private final Inputs inputs;
    private final Literals literals;
    private final Spelling spelling;
    private final Maker[] makers;

    Arguments(List<Binding> bindings, Inputs inputs, Literals literals, Spelling spelling) {
        this.bindings = bindings;
        this.inputs = inputs;
        this.literals = literals;
        this.spelling = spelling;
        this.makers = new Maker[bindings.size()];
        for (int i = 0; i < makers.length; i++) {
            try {
                makers[i] = maker(
                        bindings.get(i).argument(), bindings.get(i).parameter().type());
            } catch (BadValue e) {
                BadValue refusal = placed(e, i);
                if (!inputs.fields().isEmpty()) {
                    throw Problem.refused(
                            Setting.ARG, " would fail every row: " + refusal.getMessage() + ".", refusal.remedies());
                }
                makers[i] = (row, line) -> {
                    throw e;
                };
            }
        }
    }

    private Maker maker(Argument argument, Type type) {
        if (argument instanceof Argument.Constant constant) {
            Object value = new Converter(Type.TEXT, type, literals, spelling).convert(constant.value(), 0);
            return (row, line) -> value;
        } else if (argument instanceof Argument.OfField one) {
            return ofField(one.field(), new Converter(inputs.fields().get(one.field()), type, literals, spelling));
        } else if (argument instanceof Argument.Attributes composite) {
            return composite(composite.attributes(), type.attributes());
        } else if (argument instanceof Argument.EachRow array) {
            Maker element = maker(array.element(), type.element());
            return (row, outer) -> eachLine(row, element);
        }
        Converter toJson = new Converter(Type.ANY, type, literals);
        return (row, line) ->
                toJson.convert(line != null || !inputs.grouped() ? object(row, line) : eachLine(row, this::object));
    }

    private Maker ofField(int field, Converter converter) {
        boolean perLine = inputs.isPerLine(field);
        return (row, line) -> {
            if (line != null) {
                return converter.convert(inputs.value(row, line, field), line.number());
            }
            Object value = converter.convert(row.values()[field], row.number());
            if (perLine) {
                checkAgreement(row, field, value, converter);
            }
            return value;
        };
    }

    private void checkAgreement(Input row, int field, @Nullable Object value, Converter converter) {
        Object first = row.values()[field];
        for (Input line : row.lines()) {
            Object own = inputs.value(row, line, field);
            if (!Objects.deepEquals(own, first) && !isSame(converter.convert(own, line.number()), value)) {
                throw BadValue.of("it takes one value, but the rows of the group differ in "
                        + inputs.fields().get(field).name() + ": "
                        + spelling.places().nameWithLine(row.number()) + " has " + ValueText.forMessage(first)
                        + ", and " + spelling.places().nameWithLine(line.number()) + " has " + ValueText.forMessage(own));
            }
        }
    }

    private static boolean isSame(@Nullable Object one, @Nullable Object other) {
        return (one instanceof BigDecimal a && other instanceof BigDecimal b)
                ? a.compareTo(b) == 0
                : Objects.deepEquals(one, other);
    }

    private Maker composite(List<Argument> parts, List<Field> attributes) {
        List<Maker> members = IntStream.range(0, parts.size())
                .mapToObj(i -> maker(parts.get(i), attributes.get(i).type()))
                .toList();
        return (row, line) -> {
            Map<String, @Nullable Object> value = new LinkedHashMap<>();
            for (int i = 0; i < members.size(); i++) {
                try {
                    value.put(attributes.get(i).name(), members.get(i).of(row, line));
                } catch (BadValue e) {
                    throw e.at("attribute " + attributes.get(i).name());
                }
            }
            return value;
        };
    }

    private List<@Nullable Object> eachLine(Input row, Maker element) {
        List<@Nullable Object> elements = new ArrayList<>(row.size());
        for (Input line : row.lines()) {
            try {
                elements.add(element.of(row, line));
            } catch (BadValue e) {
                throw e.at(spelling.places().nameWithLine(line.number()));
            }
        }
        return elements;
    }

    private Map<String, @Nullable Object> object(Input row, @Nullable Input line) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        for (int i = 0; i < inputs.fields().size(); i++) {
            object.put(inputs.fields().get(i).name(), line == null ? row.values()[i] : inputs.value(row, line, i));
        }
        return object;
    }

    synchronized @Nullable Object[] of(Input row) {
        @Nullable Object[] arguments = new Object[makers.length];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = make(i, row);
        }
        return arguments;
    }

    private synchronized @Nullable Object one(int index, Input row) {
        return make(index, row);
    }

    private @Nullable Object make(int index, Input row) {
        try {
            return makers[index].of(row, null);
        } catch (BadValue e) {
            throw placed(e, index);
        }
    }

    private BadValue placed(BadValue refusal, int index) {
        Parameter parameter = bindings.get(index).parameter();
        return refusal.at(
                "parameter " + parameter.label() + " (" + parameter.type().name() + ")");
    }

    KnownArguments known() {
        List<Integer> known = IntStream.range(0, makers.length)
                .filter(i -> bindings.get(i).argument().fields(inputs.fields().size()).stream()
                        .allMatch(field -> inputs.origins().get(field) instanceof Origin.Known))
                .boxed()
                .toList();
        return new KnownArguments(
                known.stream()
                        .map(i -> bindings.get(i).parameter())
                        .map(parameter -> new Field(parameter.label(), parameter.type()))
                        .toList(),
                source -> {
                    Input row = inputs.known(source);
                    List<@Nullable Object> values = new ArrayList<>(known.size());
                    known.forEach(i -> values.add(one(i, row)));
                    return values;
                });
    }

    List<Operand> inLoop(LoopBuilder.Operands operands) {
        return IntStream.range(0, makers.length)
                .mapToObj(i -> {
                    Binding binding = bindings.get(i);
                    Type type = binding.parameter().type();
                    return binding.field() >= 0
                            ? operands.value(binding.field(), type, row -> one(i, row))
                            : operands.made(
                                    binding.argument().fields(inputs.fields().size()), type, row -> one(i, row));
                })
                .toList();
    }

    /**
     * Converts each field that an INOUT value would have replaced to the parameter's type. A value that cannot be
     * converted becomes null.
     */
    void convertInOuts(Input row, @Nullable Object[] output) {
        for (int i = makers.length - 1; i >= 0; i--) {
            Binding binding = bindings.get(i);
            if (binding.field() >= 0 && binding.parameter().direction().gives()) {
                try {
                    output[binding.field()] = one(i, row);
                } catch (BadValue e) {
                    output[binding.field()] = null;
                }
            }
        }
    }
}
